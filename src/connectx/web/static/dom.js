// Small helpers. Text only ever reaches the page through textContent.

export const byId = (id) => document.getElementById(id);

export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export async function post(path, body) {
  const response = await fetch(`/api/${path}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Error("The server has stopped. Start it again with make play.");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

export function showStatus(text, { mark = 0, thinking = false } = {}) {
  byId("status-text").textContent = text;
  byId("status-stone").className = `chip mark-${mark}`;
  byId("thinking").hidden = !thinking;
}

export function showError(error) {
  byId("error").textContent = error?.message ?? "";
  byId("error").hidden = !error;
  if (error) byId("thinking").hidden = true;
}

export const valueWord = (value) => ({ 1: "win", 0: "draw", "-1": "loss" })[value];

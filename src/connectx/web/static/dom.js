// Small helpers. Text only ever reaches the page as text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export const chip = (mark) => element("i", `chip mark-${mark}`);
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
export const valueWord = (value) => ({ 1: "win", 0: "draw", "-1": "loss" })[value];
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export function showStatus(text, { mark = 0, thinking = false } = {}) {
  byId("status-text").textContent = text;
  byId("status-stone").className = `chip mark-${mark}`;
  byId("thinking").hidden = !thinking;
}

export function showError(error) {
  byId("error").textContent = error?.message ?? "";
  byId("error").hidden = !error;
}

/** Of a group of buttons, the one with this value is pressed. */
export function press(group, value) {
  for (const button of group.children) button.ariaPressed = button.value === String(value);
}

/** Scrolls only the list. `scrollIntoView` would also carry a phone's screen away from the board. */
export function reveal(item, margin = 0) {
  const [list, above] = [item.parentElement, item.previousElementSibling];
  const top = above ? above.offsetTop + above.offsetHeight : 0; // a sticky item's own is where it is stuck
  list.scrollTop = Math.min(Math.max(list.scrollTop, top + item.offsetHeight + margin - list.clientHeight), top - margin);
}

/** Storage can be full or forbidden, and then the link still has the game. */
export function store(storage, key, content) {
  try {
    window[storage].setItem(key, JSON.stringify(content));
  } catch {}
}

export function stored(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(key));
  } catch {
    return null;
  }
}

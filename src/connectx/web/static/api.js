// Asking the server, and waiting for it when it has stopped.

import { sleep } from "./dom.js";

const RETRY_MS = 1000;
const STOPPED = "The server has stopped. Your game is kept: start connectx play again, and it will go on.";
let vigil = null;

export const isServerDown = () => vigil !== null;

/** With no body it is a GET. A file's bytes are sent as they are. */
export async function ask(path, body) {
  const request = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: body instanceof ArrayBuffer ? body : JSON.stringify(body),
  };
  const response = await fetch(`/api/${path}`, request).catch(() => {
    vigil ??= reloadOnReturn();
    throw new Error(STOPPED);
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

/** Yields ever fuller answers. The server works only while it is asked, so to stop is to cancel. */
export async function* answers(path, body, isWanted) {
  for (let working = true; working && isWanted(); ) {
    const answer = await ask(path, body);
    if (isWanted()) yield answer;
    working = answer.working;
  }
}

/** The game is in the link, and the new server may have another agent, so start afresh. */
async function reloadOnReturn() {
  do await sleep(RETRY_MS);
  while (!(await fetch("/api/setup").catch(() => null)));
  location.reload();
}

// Starts the page, and switches between playing and reviewing.

import * as board from "./board.js";
import { byId } from "./dom.js";
import * as play from "./play.js";
import * as review from "./review.js";

const modes = { play, review };
let current = play;

function switchTo(chosen) {
  current = modes[chosen];
  for (const [name, mode] of Object.entries(modes)) {
    byId(`mode-${name}`).ariaPressed = name === chosen;
    byId(`panel-${name}`).hidden = byId(`keys-${name}`).hidden = name !== chosen;
    mode.setActive(name === chosen);
  }
}

const setup = await (await fetch("/api/setup")).json();
board.start(setup);
for (const [name, mode] of Object.entries(modes)) {
  mode.start(setup);
  byId(`mode-${name}`).onclick = () => switchTo(name);
}
byId("hints").onchange = board.analyse;
document.onkeydown = (event) => {
  const isForField = event.target.type === "number" || (event.target.type === "radio" && event.key.startsWith("Arrow"));
  if (isForField || event.ctrlKey || event.metaKey || event.altKey) return;
  if (["ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key)) event.preventDefault();
  current.onKey(event.key.length === 1 ? event.key.toLowerCase() : event.key);
};

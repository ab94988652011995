// Keys belong to the board, unless something is being typed.

import * as board from "./board.js";
import { byId } from "./dom.js";
import * as table from "./table.js";

const BOARD_KEYS = /^([1-9a-z]|ArrowLeft|ArrowRight)$/;
let steppedField = null; // a size field that still has the focus, though its new size is taken

export function start(keysByMode, onPaste) {
  byId("size").addEventListener("change", ({ target }) => (steppedField = target));
  byId("size").onpointerdown = () => (steppedField = null);
  byId("size").addEventListener("focusin", () => (steppedField = null));
  document.addEventListener("keydown", (event) => onKey(event, keysByMode[table.current().mode]));
  document.addEventListener("paste", ({ target, clipboardData }) => {
    const text = clipboardData.getData("text");
    if (text.trim() && !isField(target)) onPaste(text);
  });
  // Or Enter would press that button again. Somebody who tabbed to it, whose `detail` is 0, wants that.
  document.addEventListener("click", ({ target, detail }) => {
    if (detail && target.closest("button:not(.column), .switch, .button")) setTimeout(board.focus);
  });
}

const isField = (target) => target.matches('select, [type="text"], [type="number"]');

function onKey(event, keys) {
  const { target, ctrlKey, metaKey, altKey } = event;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const isShortcut = ctrlKey || metaKey || altKey;
  const leavesField = target === steppedField && BOARD_KEYS.test(key) && !isShortcut;
  steppedField = null;
  if (leavesField || (key === "Enter" && target.type === "number")) board.focus();
  if (isShortcut || (isField(target) && !leavesField)) return;
  const action = /^[1-9]$/.test(key) ? () => table.drop(Number(key) - 1) : keys[key];
  if (!action) return;
  event.preventDefault();
  action();
}

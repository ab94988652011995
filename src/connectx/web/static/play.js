// The controls for a game against the agent.

import * as board from "./board.js";
import { byId, press } from "./dom.js";
import { BOTH, markAt, newGame, replacing, seatedAt, undoesNewGame, undone } from "./game.js";
import { gameAt, moveString, parseMoves } from "./link.js";
import * as table from "./table.js";

const sizeFields = [...byId("size").elements];
let agent = "";

export const keys = {
  ArrowLeft: () => board.focusNeighbour(-1),
  ArrowRight: () => board.focusNeighbour(1),
  u: () => table.change(undone),
  n: () => restart(),
};

export function start(setup, openReview) {
  byId("agent").textContent = agent = setup.agent;
  byId("about").textContent = setup.about ?? "";
  byId("undo").onclick = keys.u;
  byId("restart").onclick = () => {
    restart();
    board.focus();
  };
  byId("seat").onclick = ({ target }) => {
    const button = target.closest("button");
    if (button) table.change((game) => seatedAt(game, Number(button.value)));
    board.focus();
  };
  byId("review-own").onclick = () => openReview(recordOf(table.current()), "Your game");
  startFields(setup.limits.side);
  table.onShow((game) => game.mode === "play" && render(game));
}

function startFields(largestSide) {
  for (const field of sizeFields) field.max = largestSide;
  byId("size").onchange = () => {
    if (!byId("size").reportValidity()) return;
    restart(Object.fromEntries(sizeFields.map((field) => [field.name, field.valueAsNumber])));
  };
  byId("moves-form").onsubmit = (event) => {
    event.preventDefault();
    paste(byId("moves").value);
    board.focus();
  };
}

function restart(size) {
  table.change((game) => replacing(game, newGame(size ?? game.size, game.seat)));
}

/** A link, or a move string for the board in view, in which you take the side to move. */
export function paste(text, size = table.current().size) {
  return table.change(async () => {
    const old = table.games.play;
    if (text.includes("#")) {
      const linked = await gameAt(text.trim(), size);
      return linked.record ? linked : replacing(old, linked);
    }
    const line = await parseMoves(text, size);
    return replacing(old, newGame(size, old.seat === BOTH ? BOTH : markAt(line.length), line));
  });
}

function recordOf({ size, line, seat }) {
  const teams = [1, 2].map((mark) => (seat === BOTH ? `player ${mark}` : mark === seat ? "You" : agent));
  return { ...size, moves: line, teams, forfeits: ["", ""], opening: 0, refused: null };
}

function render(game) {
  press(byId("seat"), game.seat);
  byId("undo").disabled = !undone(game);
  byId("undo").textContent = undoesNewGame(game) ? "Undo new game" : "Undo";
  byId("review-own").disabled = !game.line.length;
  // A field that is being typed in is left alone.
  if (document.activeElement !== byId("moves")) byId("moves").value = moveString(game.line, game.size);
  for (const field of sizeFields.filter((field) => field !== document.activeElement)) field.value = game.size[field.name];
}

// Draws the position that the server describes. It knows no rules.

import { byId, element } from "./dom.js";
import { isOnRecord } from "./game.js";

const board = byId("board");
let drawn = null;
let gravity = true;

/** One button for each move: a column, or without gravity a single cell. */
export const columns = () => [...board.children];
export const nameOf = (move) => `${gravity ? "Column" : "Cell"} ${move + 1}`;
export const focus = () => board.focus({ preventScroll: true });
export const scrollTo = () => byId("status").scrollIntoView({ block: "nearest" });

export function start(setup, onMove) {
  gravity = setup.gravity;
  document.body.classList.toggle("weightless", !gravity);
  board.onclick = ({ target }) => onMove(columns().indexOf(target.closest(".column")));
}

export function focusNeighbour(step) {
  const all = columns();
  const at = all.indexOf(document.activeElement);
  all.at(at < 0 ? all.length >> 1 : (at + step) % all.length).focus();
}

export function draw(game, view, playable) {
  const { size } = game;
  if (drawn?.size.rows !== size.rows || drawn?.size.columns !== size.columns) buildFrame(size);
  board.classList.toggle("won", view.line.length > 0);
  columns().forEach((column, move) => {
    column.ariaDisabled = !playable.includes(move);
    drawStones(column, move, game, view);
  });
  markRecordedMove(game, view);
  drawn = game;
}

function buildFrame({ rows, columns: count }) {
  board.style.setProperty("--rows", rows);
  board.style.setProperty("--columns", count);
  const column = (_, index) => {
    const cells = Array.from({ length: gravity ? rows : 1 }, () => element("span", "cell"));
    const parts = [element("span", "hint"), element("span", "cells", ...cells)];
    return element("button", "column", ...parts, element("span", "number", index + 1));
  };
  board.replaceChildren(...Array.from({ length: gravity ? count : rows * count }, column));
}

function drawStones(column, x, game, view) {
  let isLast = x === game.line[game.ply - 1]; // true of the top stone only
  column.querySelectorAll(".cell").forEach((cell, y) => {
    const index = y * game.size.columns + x;
    const mark = view.board[index];
    if (!mark) return cell.replaceChildren();
    // A stone that is already there is kept, so that its fall is not cut short.
    if (!cell.querySelector(`.stone.mark-${mark}`)) {
      const falls = isLast && drawn?.ply === game.ply - 1;
      cell.replaceChildren(element("span", `stone mark-${mark}${falls ? " dropping" : ""}`));
    }
    const stone = cell.firstChild;
    stone.style.setProperty("--fall", y + 1);
    stone.classList.toggle("last", isLast);
    stone.classList.toggle("winning", view.line.includes(index));
    isLast = false;
  });
}

/** In a review: the column that was played next, even if it was full. */
function markRecordedMove(game, { mark }) {
  const played = isOnRecord(game) ? (game.record.moves[game.ply] ?? game.record.refused) : null;
  columns().forEach((column, move) => column.classList.toggle("played", move === played));
  const landing = [...board.querySelectorAll(".played .cell:empty")].at(-1);
  landing?.append(element("span", `ghost seat-${mark}`));
}

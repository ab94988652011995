// Draws the position that the server describes, with its analysis. It knows no rules.

import { byId, element, post, showError, valueWord } from "./dom.js";

const board = byId("board");
let shown = null; // the game on the board: { rows, columns, inarow, moves }
let latest = 0; // counts calls to show(), so that a slow reply cannot overwrite a newer one
let gravity = true;

/** One button for each move: a column, or without gravity a single cell. */
export const columns = () => [...board.children];

export function start(setup) {
  gravity = setup.gravity;
  document.body.classList.toggle("weightless", !gravity);
}

/** Resolves to the server's view of the game, or to null if another has been asked for since. */
export async function show(game) {
  const ticket = ++latest;
  allowMoves([]);
  const view = await post("position", game);
  if (ticket !== latest) return null;
  const isNextMove = shown?.moves.length === game.moves.length - 1;
  if (shown?.rows !== game.rows || shown?.columns !== game.columns) buildFrame(game);
  shown = game;
  drawStones(view, game, isNextMove);
  drawHints(null);
  return view;
}

export function allowMoves(legal) {
  columns().forEach((column, index) => column.setAttribute("aria-disabled", !legal.includes(index)));
}

export async function analyse() {
  const ticket = latest;
  drawHints(null);
  if (!shown || !byId("hints").checked) return;
  const analysis = await post("analysis", shown).catch(showError);
  if (ticket === latest && byId("hints").checked) drawHints(analysis);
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
  allowMoves([]);
}

function drawStones(view, game, isNextMove) {
  board.classList.toggle("won", view.line.length > 0);
  columns().forEach((column, x) => {
    let isTop = true;
    column.querySelectorAll(".cell").forEach((cell, y) => {
      const index = y * game.columns + x;
      const mark = view.board[index];
      if (!mark) return cell.replaceChildren();
      // A stone that is already there is kept, so that its fall is not cut short.
      if (!cell.querySelector(`.mark-${mark}`)) cell.replaceChildren(element("span", `stone mark-${mark}`));
      const stone = cell.firstChild;
      const isLast = isTop && x === game.moves.at(-1);
      stone.style.setProperty("--fall", y + 1);
      stone.classList.toggle("last", isLast);
      stone.classList.toggle("winning", view.line.includes(index));
      if (isLast && isNextMove) stone.classList.add("dropping");
      isTop = false;
    });
  });
}

function drawHints(analysis) {
  columns().forEach((column, x) => {
    const word = valueWord(analysis?.verdicts[x]);
    const share = analysis?.opinion?.shares[x] ?? null;
    const hint = column.querySelector(".hint");
    const spoken = [`${gravity ? "Column" : "Cell"} ${x + 1}`];
    hint.replaceChildren();
    if (word) {
      hint.append(element("span", `verdict ${word}`, word));
      spoken.push(word);
    }
    if (share !== null) {
      const percent = `${Math.round(100 * share)}%`;
      hint.appendChild(element("span", "bar")).style.setProperty("--share", percent);
      spoken.push(`network ${percent}`);
    }
    column.title = column.ariaLabel = spoken.join(", ");
  });
  if (analysis?.opinion) {
    byId("opinion-note").textContent = `The bar is the network's opinion: ${analysis.opinion.meaning}.`;
  }
}

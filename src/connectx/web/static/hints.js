// What stands over each column, and the line under the board that says what is not known.

import { answers } from "./api.js";
import * as board from "./board.js";
import { byId, element, valueWord } from "./dom.js";
import { positionOf } from "./game.js";

const WORKING = { kind: "working", sign: "…", words: "still working" };
const TOO_LARGE = { kind: "too-large", sign: "?", words: "too large to solve" };
const BAR_NOTES = {
  value: "is a neural network's guess at the same, made at a glance. It is empty for a sure loss and full for a sure win.",
  policy: "is how much a neural network likes the move at a glance. It would play the longest.",
};
const percent = (share) => `${Math.round(100 * share)}%`;

/** Draws hints for `moves` as they arrive, for as long as the position is current. */
export async function showHints(game, view, moves, isCurrent) {
  const remark = view.line_fits ? "" : `No line of ${game.size.inarow} fits on this board, so every game is a draw.`;
  const hinted = byId("hints").checked ? moves : [];
  const draw = (analysis) => {
    board.columns().forEach((column, move) => drawHint(column, move, hinted.includes(move) && analysis));
    byId("remark").textContent = remark || (analysis && hinted.length ? remarkOn(analysis, hinted, view) : "");
    if (analysis?.opinion) byId("bar-note").textContent = BAR_NOTES[analysis.opinion.kind];
  };
  draw({ verdicts: [], working: true });
  try {
    if (hinted.length) for await (const analysis of answers("analysis", positionOf(game), isCurrent)) draw(analysis);
  } catch (error) {
    if (isCurrent()) draw(null);
    throw error;
  }
}

function labelOf(analysis, move) {
  const word = valueWord(analysis.verdicts[move]);
  if (word) return { kind: `verdict ${word}`, sign: word, words: word };
  return analysis.working ? WORKING : TOO_LARGE;
}

function drawHint(column, move, analysis) {
  const [parts, spoken] = [[], [board.nameOf(move)]];
  if (column.matches(".played")) spoken.push("played in the game");
  if (analysis) {
    const { kind, sign, words } = labelOf(analysis, move);
    const [chance, share] = [analysis.chances?.[move] ?? null, analysis.opinion?.shares[move] ?? null];
    parts.push(element("span", `label ${kind}`, sign));
    spoken.push(words);
    if (share !== null) {
      parts.push(element("span", "bar"));
      parts.at(-1).style.setProperty("--share", percent(share));
      spoken.push(`network ${percent(share)}`);
    }
    if (chance !== null) {
      const isBest = chance > 0 && chance === bestChance(analysis);
      parts.push(element("span", `chance${isBest ? " best" : ""}`, percent(chance)));
      spoken.push(`${percent(chance)} to draw an error`);
    }
  }
  column.querySelector(".hint").replaceChildren(...parts);
  column.title = column.ariaLabel = spoken.join(", ");
}

/** A move that gives up a draw is never the best, however tempting the error that it invites. */
function bestChance({ verdicts, chances }) {
  const value = verdicts.includes(0) ? 0 : -1;
  return Math.max(...chances.filter((_, move) => verdicts[move] === value));
}

function remarkOn(analysis, moves, { mark }) {
  const unknown = moves.map((move) => labelOf(analysis, move)).find((label) => label === WORKING || label === TOO_LARGE);
  if (unknown === WORKING) return "… still working";
  if (unknown) return "? too large to solve: it may be a win, a draw or a loss";
  if (!analysis.chances) return "";
  if (analysis.chances.every((chance) => chance === null)) return "It is too late in the game to estimate errors.";
  return `% is the estimated chance of drawing an error${mark === 1 ? ", rough for the first player" : ""}`;
}

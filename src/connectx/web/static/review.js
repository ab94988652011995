// The controls for a recorded game. A mistake is shown at the position before it.

import { answers } from "./api.js";
import * as board from "./board.js";
import { byId, capitalised, chip, element, press, reveal, showError, showStatus, valueWord } from "./dom.js";
import { BOTH, atRecordedPly, forkOf, isOnRecord, markAt, reviewOf, steppedTo, undone } from "./game.js";
import { drawGraph } from "./graph.js";
import { keyOf } from "./link.js";
import * as table from "./table.js";

let followed = null; // { key, review, moments } of the record in view
let justOpened = null; // until you do something else, it moves to its deciding move once that is known
let view = null;

const onRecord = (transition) => () => table.change((game) => game.record && transition(game));
const goTo = (ply) => onRecord((game) => atRecordedPly(game, ply))();

export const keys = {
  Home: () => goTo(0),
  ArrowLeft: onRecord((game) => steppedTo(game, game.ply - 1)),
  ArrowRight: onRecord((game) => steppedTo(game, game.ply + 1)),
  End: onRecord((game) => steppedTo(game, Infinity)),
  Escape: onRecord((game) => !isOnRecord(game) && atRecordedPly(game, forkOf(game))),
  m: onRecord(atNextMistake),
  u: onRecord(undone),
};

export function start() {
  for (const button of byId("steps").children) button.onclick = keys[button.dataset.key];
  byId("replies").onclick = ({ target }) => {
    if (!target.value) return;
    table.change((game) => ({ ...game, seat: target.value === "hand" ? BOTH : markAt(game.ply + 1) }));
  };
  table.onShow((game, itsView) => {
    view = itsView;
    if (game.mode === "review") render(game);
  });
}

export async function open(record, name) {
  followed = null;
  await table.change(() => (justOpened = reviewOf(record, name, table.games.review?.seat ?? 1)));
  board.scrollTo();
}

function atNextMistake(game) {
  const ply = Math.min(game.ply, forkOf(game));
  const next = followed.moments.find(({ move }) => move - 1 > ply) ?? followed.moments[0];
  return next && atRecordedPly(game, next.move - 1);
}

async function follow(record) {
  const mine = (followed = { key: keyOf(record), review: null, moments: [] });
  for await (const review of answers("review", record, () => followed === mine)) {
    Object.assign(mine, { review, moments: momentsOf(record, review) });
    drawFindings(mine);
    if (table.current().mode === "review") render(table.current());
    if (review.deciding_move) table.change((game) => game === justOpened && atRecordedPly(game, review.deciding_move - 1));
  }
}

/** The mistakes, and then any forfeit. */
function momentsOf(record, { mistakes, forfeits }) {
  const change = (mistake) => `${valueWord(mistake.value_before)} to ${valueWord(mistake.value_after)}`;
  return [
    ...mistakes.map((mistake) => ({ ...mistake, text: `column ${mistake.column}, ${change(mistake)}.\n${mistake.advice}` })),
    ...forfeits.map(({ seat, cause }) => ({ move: record.moves.length + 1, seat, text: `forfeit, as ${cause}.` })),
  ];
}

function drawFindings({ review, moments }) {
  const forfeits = review.forfeits.map(({ seat, cause }) => `${review.teams[seat - 1]} forfeited: ${cause}. `);
  byId("result").textContent = capitalised(review.result);
  byId("why").textContent = `${forfeits.join("")}Why: ${review.explanation ?? "still working"}.`;
  byId("mistakes").replaceChildren(...moments.map((moment) => momentItem(moment, moment.move === review.deciding_move)));
}

function momentItem({ move, seat, text }, isDeciding) {
  const label = isDeciding ? [element("b", "", "Deciding move")] : [];
  const button = element("button", "", chip(seat), element("span", "", ...label, `Move ${move}: ${text}`));
  button.onclick = () => goTo(move - 1).then(board.scrollTo);
  return element("li", isDeciding ? "deciding" : "", button);
}

function render(game) {
  const { record } = game;
  if (record && followed?.key !== keyOf(record)) follow(record).catch(showError);
  renderSteps(game);
  byId("episode").hidden = !record;
  if (!record) return;
  const { review, moments } = followed;
  const ply = Math.min(game.ply, forkOf(game));
  byId("episode-name").textContent = game.name;
  record.teams.forEach((team, seat) => (byId(`team-${seat + 1}`).textContent = team));
  press(byId("replies"), game.seat === BOTH ? "hand" : "agent");
  if (isOnRecord(game)) showStatus(...caption(game));
  byId("episode").classList.toggle("stale", !review);
  if (review) drawGraph(review, moments, ply, goTo);
  moments.forEach(({ move }, index) => {
    const item = byId("mistakes").children[index];
    item.firstChild.ariaCurrent = move - 1 === ply;
    if (move - 1 === ply) reveal(item, byId("mistakes").querySelector(".deciding")?.offsetHeight);
  });
}

function renderSteps(game) {
  const isVariation = Boolean(game.record) && !isOnRecord(game);
  byId("first").disabled = byId("back").disabled = !game.ply;
  byId("last").disabled = byId("forward").disabled = game.ply === game.line.length;
  byId("next-mistake").disabled = !game.record || !followed.moments.length;
  byId("next-mistake").hidden = isVariation;
  byId("return").hidden = !isVariation;
}

function caption({ record, ply }) {
  const { mark, winner, legal } = view;
  const team = (seat) => record.teams[seat - 1];
  const [start, column] = [`Move ${ply + 1}:`, record.moves[ply] + 1];
  if (ply < Math.min(record.opening, record.moves.length)) return [`${start} the random opening plays column ${column}`, { mark }];
  if (ply < record.moves.length) return [`${start} ${team(mark)} plays column ${column}${judgementOn(ply + 1)}`, { mark }];
  const quitter = 1 + record.forfeits.findIndex(Boolean);
  if (quitter) return [`${team(quitter)} forfeits: ${record.forfeits[quitter - 1]}`, { mark: quitter }];
  if (winner) return [`${team(winner)} wins`, { mark: winner }];
  return [legal.length ? "The record ends here" : "A draw"];
}

function judgementOn(move) {
  if (followed.review?.deciding_move === move) return ", the deciding mistake";
  return followed.moments.some((moment) => moment.move === move) ? ", a mistake" : "";
}

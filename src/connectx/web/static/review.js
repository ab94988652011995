// The replay viewer. A mistake is shown at the position before it, with the verdict on each column.

import * as board from "./board.js";
import { byId, element, post, showError, showStatus, valueWord } from "./dom.js";
import { drawGraph } from "./graph.js";

let review = null;
let ply = 0;
let active = false;

export function start(setup) {
  byId("replay").onchange = ({ target }) => {
    const [file] = target.files;
    if (file) open(file, setup.limits.megabytes).catch((error) => refuse(file, error));
    target.value = ""; // so that the same file can be opened again
  };
  byId("back").onclick = () => goTo(ply - 1);
  byId("forward").onclick = () => goTo(ply + 1);
  byId("next-mistake").onclick = nextMistake;
}

export function setActive(isActive) {
  active = isActive;
  if (active) goTo(ply);
}

export function onKey(key) {
  const target = { ArrowLeft: ply - 1, ArrowRight: ply + 1, Home: 0, End: Infinity }[key];
  if (target !== undefined) goTo(target);
  else if (key === "m") nextMistake();
}

async function open(file, megabytes) {
  if (file.size > megabytes * 1e6) throw new Error(`it is over the limit of ${megabytes} MB`);
  showStatus("Solving the game", { thinking: true });
  review = await post("review", file);
  review.teams.forEach((team, seat) => (byId(`team-${seat + 1}`).textContent = team));
  byId("episode").hidden = false;
  byId("next-mistake").disabled = !review.mistakes.length;
  byId("mistakes").replaceChildren(...review.mistakes.map(mistakeItem));
  if (active) goTo(0);
}

function refuse(file, error) {
  if (active) goTo(ply);
  showError(new Error(`${file.name}: ${error.message}`));
}

function mistakeItem(mistake) {
  const change = `${valueWord(mistake.value_before)} to ${valueWord(mistake.value_after)}`;
  const text = `Move ${mistake.move}: column ${mistake.column}, ${change}. Right: ${mistake.right_columns.join(", ")}`;
  const button = element("button", "", element("i", `chip mark-${mistake.seat}`), text);
  button.onclick = () => goTo(mistake.move - 1);
  return element("li", "", button);
}

function nextMistake() {
  const next = review?.mistakes.find(({ move }) => move - 1 > ply) ?? review?.mistakes[0];
  if (next) goTo(next.move - 1);
}

function goTo(target) {
  showError(null);
  if (!review) {
    board.allowMoves([]);
    return showStatus("Open a replay to see where it was won and lost");
  }
  ply = Math.min(Math.max(target, 0), review.actions.length);
  drawGraph(review, ply, goTo);
  byId("mistakes").querySelectorAll("button").forEach((button, index) => {
    button.ariaCurrent = review.mistakes[index].move - 1 === ply;
  });
  showPosition().catch(showError);
}

async function showPosition() {
  const [rows, columns, inarow] = review.board;
  const view = await board.show({ rows, columns, inarow, moves: review.actions.slice(0, ply) });
  if (!view) return;
  showStatus(...caption(view));
  await board.analyse();
}

function caption({ mark, winner, legal }) {
  const team = (seat) => review.teams[seat - 1];
  const [forfeit] = review.forfeits;
  if (ply < review.actions.length) {
    const judgement = review.mistakes.some(({ move }) => move - 1 === ply) ? ", a mistake" : "";
    return [`Move ${ply + 1}: ${team(mark)} plays column ${review.actions[ply] + 1}${judgement}`, { mark }];
  }
  if (forfeit) return [`${team(forfeit.seat)} forfeits: ${forfeit.cause}`, { mark: forfeit.seat }];
  if (winner) return [`${team(winner)} wins`, { mark: winner }];
  return [legal.length ? "The replay ends here" : "A draw"];
}

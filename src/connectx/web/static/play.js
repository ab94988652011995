// A game against the agent.

import * as board from "./board.js";
import { byId, post, showError, showStatus } from "./dom.js";

const options = byId("options");
const LEAST_THINKING_MS = 350; // lets your stone land before the reply falls
let game = null; // replaced on every change, never edited
let seat = 1;
let active = true;

export function start(setup) {
  byId("agent").textContent = setup.agent;
  ["rows", "columns", "inarow"].forEach((name, index) => {
    Object.assign(options.elements[name], { value: setup.board[index], max: setup.limits.side });
  });
  options.onchange = restart;
  options.onsubmit = (event) => event.preventDefault();
  byId("restart").onclick = restart;
  byId("undo").onclick = undo;
  byId("board").onclick = (event) => drop(board.columns().indexOf(event.target.closest(".column")));
  restart();
}

export function setActive(isActive) {
  active = isActive;
  if (active) go(game.moves);
}

export function onKey(key) {
  const columns = board.columns();
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (step) {
    const at = columns.indexOf(document.activeElement);
    columns.at(at < 0 ? columns.length >> 1 : (at + step) % columns.length).focus();
  } else if (/^[1-9]$/.test(key)) drop(Number(key) - 1);
  else if (key === "u") undo();
  else if (key === "n") restart();
}

function restart() {
  if (!options.reportValidity()) return;
  const number = (name) => Number(options.elements[name].value);
  seat = number("seat");
  game = { rows: number("rows"), columns: number("columns"), inarow: number("inarow") };
  go([]);
}

function drop(column) {
  if (active && board.columns()[column]?.ariaDisabled === "false") go([...game.moves, column]);
}

function undo() {
  const yourLastMove = game.moves.findLastIndex((_, ply) => ply % 2 === seat - 1);
  if (yourLastMove >= 0) go(game.moves.slice(0, yourLastMove));
}

function go(moves) {
  game = { ...game, moves };
  byId("undo").disabled = moves.length < seat;
  showError(null);
  takeTurn(game).catch(showError);
}

async function takeTurn(current) {
  const view = await board.show(current);
  if (!view || !active) return;
  if (view.winner) {
    showStatus(view.winner === seat ? "You win" : "The agent wins", { mark: view.winner });
  } else if (!view.legal.length) {
    showStatus("A draw");
  } else if (view.mark === seat) {
    showStatus("Your move", { mark: seat });
    board.allowMoves(view.legal);
    await board.analyse();
  } else {
    await awaitAgent(current, view.mark);
  }
}

async function awaitAgent(current, mark) {
  showStatus("The agent is thinking", { mark, thinking: true });
  const pause = new Promise((resolve) => setTimeout(resolve, LEAST_THINKING_MS));
  const [reply] = await Promise.all([post("move", current), pause]);
  if (current !== game || !active) return;
  if (reply.forfeit) showStatus(`You win by forfeit: ${reply.forfeit}`, { mark: seat });
  else go([...current.moves, reply.action]);
}

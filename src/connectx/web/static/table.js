// The one board: it holds the game, takes changes in order, and has the agent answer.

import { answers, ask } from "./api.js";
import * as board from "./board.js";
import { showError, showStatus, sleep } from "./dom.js";
import { BOTH, afterMove, afterYourMove, isAgentsTurn, isOnRecord, positionOf } from "./game.js";
import { showHints } from "./hints.js";

const LEAST_THINKING_MS = 350; // lets your stone land before the reply falls
const listeners = [];
let shown = null; // { game, view, playable }
let queue = Promise.resolve();

/** The latest game of each mode, so that looking at a replay does not cost the game in play. */
export const games = { play: null, review: null };
export const current = () => shown?.game;
export const onShow = (listener) => listeners.push(listener);

/**
 * `transition` is given the game on the board, and gives the next one or nothing. The game changes
 * only once the server has described it, so a failure leaves everything as it was.
 */
export function change(transition) {
  queue = queue
    .then(async () => {
      const game = await transition(current());
      if (game) show(game, await ask("position", positionOf(game)));
    })
    .catch((error) => {
      showError(error);
      if (shown) announce();
    });
  return queue;
}

export function drop(move) {
  change((game) => shown.playable.includes(move) && afterYourMove(game, move));
}

function show(game, view) {
  const isIdle = game.mode === "review" && !game.record;
  const awaitsAgent = view.legal.length > 0 && !isIdle && isAgentsTurn(game);
  const turn = (shown = { game, view, playable: isIdle || awaitsAgent ? [] : view.legal });
  const isCurrent = () => shown === turn;
  games[game.mode] = game;
  board.draw(game, view, turn.playable);
  if (isIdle) showStatus("Open a replay to see where it was won and lost");
  else if (!isOnRecord(game)) showStatus(...liveCaption(game, view));
  announce();
  showHints(game, view, turn.playable, isCurrent).catch(showError);
  if (awaitsAgent) awaitAgent(game, view, isCurrent);
}

function announce() {
  for (const listener of listeners) listener(shown.game, shown.view);
}

function liveCaption(game, { winner, legal, mark }) {
  const side = (seat) => (seat === 1 ? "The first player" : "The second player");
  if (winner && game.seat === BOTH) return [`${side(winner)} wins`, { mark: winner }];
  if (winner) return [winner === game.seat ? "You win" : "The agent wins", { mark: winner }];
  if (!legal.length) return ["A draw"];
  if (isAgentsTurn(game)) return ["The agent is thinking", { mark, thinking: true }];
  return [mark === game.seat ? "Your move" : `${side(mark)} is to move`, { mark }];
}

async function awaitAgent(game, { mark }, isCurrent) {
  await sleep(LEAST_THINKING_MS); // first, so that it is not asked about a size that is only passed
  try {
    for await (const { action, forfeit, working } of answers("move", positionOf(game), isCurrent)) {
      if (forfeit) showStatus(`You win by forfeit: ${forfeit}`, { mark: game.seat });
      else if (!working) change(() => isCurrent() && afterMove(game, action));
    }
  } catch (error) {
    if (isCurrent()) showStatus("The agent cannot move", { mark });
    showError(error);
  }
}

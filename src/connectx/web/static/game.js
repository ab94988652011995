// A game as plain data, and the ways that it can change. Nothing here is edited in place.
//
//   mode      "play" or "review"
//   size      { rows, columns, inarow }
//   line      the moves, from 0; the board shows the first `ply` of them
//   seat      the mark that you play, or BOTH
//   start     how many of the moves it began with
//   replaced  in play, the game that Undo brings back
//   record    in review, the game as it was played; where `line` leaves it is a variation

export const BOTH = 0;
const MOST_REPLACED = 20;

export const markAt = (ply) => 1 + (ply % 2);
export const movesShown = (game) => game.line.slice(0, game.ply);
export const positionOf = (game) => ({ ...game.size, moves: movesShown(game) });
const withLine = (game, line) => ({ ...game, line, ply: line.length });
const isYours = (game, ply) => game.seat === BOTH || game.seat === markAt(ply);
const lastOfYours = (game) => movesShown(game).findLastIndex((_, ply) => isYours(game, ply));
const isWorthKeeping = (game) => game.start > 0 || lastOfYours(game) >= 0;

export function newGame(size, seat, line = []) {
  return withLine({ mode: "play", size, seat, start: line.length }, line);
}

export function replacing(old, game) {
  return trimmed({ ...game, replaced: isWorthKeeping(old) ? old : old.replaced }, MOST_REPLACED);
}

function trimmed(game, depth) {
  return { ...game, replaced: depth && game.replaced ? trimmed(game.replaced, depth - 1) : null };
}

/** It opens on the last position. */
export function reviewOf(record, name, seat) {
  const { rows, columns, inarow, moves } = record;
  return withLine({ mode: "review", size: { rows, columns, inarow }, seat, record, name }, moves);
}

/** How many moves of the line are the record's. */
export function forkOf({ line, record }) {
  const fork = line.findIndex((move, ply) => move !== record.moves[ply]);
  return fork < 0 ? line.length : fork;
}

export const isOnRecord = (game) => Boolean(game.record) && game.ply <= forkOf(game);

export function isAgentsTurn(game) {
  return game.ply === game.line.length && !isOnRecord(game) && !isYours(game, game.ply);
}

export function afterMove(game, move) {
  if (game.line[game.ply] === move) return { ...game, ply: game.ply + 1 };
  return withLine(game, [...movesShown(game), move]);
}

/** In a review you can move for either side, and then that side is yours. */
export function afterYourMove(game, move) {
  return afterMove({ ...game, seat: game.seat === BOTH ? BOTH : markAt(game.ply) }, move);
}

/** Changing sides keeps the game, unless only the agent has moved. */
export function seatedAt(game, seat) {
  return withLine({ ...game, seat }, isWorthKeeping(game) ? game.line : []);
}

export function atRecordedPly(game, ply) {
  const line = game.record.moves;
  return { ...game, line, ply: Math.min(Math.max(ply, 0), line.length) };
}

/** Stepping back out of a variation returns to the record. */
export function steppedTo(game, ply) {
  const stepped = { ...game, ply: Math.min(ply, game.line.length) };
  return isOnRecord(stepped) ? atRecordedPly(game, ply) : stepped;
}

export const undoesNewGame = (game) => Boolean(game.replaced) && lastOfYours(game) < game.start;

/** Null if there is nothing to undo. */
export function undone(game) {
  if (undoesNewGame(game)) return game.replaced;
  const ply = lastOfYours(game);
  if (ply < 0 || isOnRecord(game)) return null;
  const earlier = withLine(game, game.line.slice(0, ply));
  return isOnRecord(earlier) ? atRecordedPly(game, forkOf(game)) : earlier;
}

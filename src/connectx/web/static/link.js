// A game as the part of an address after "#", so that it survives a reload and can be shared.

import { ask } from "./api.js";
import { atRecordedPly, isOnRecord, markAt, movesShown, newGame, reviewOf } from "./game.js";

const SEATS = ["both", "first", "second"]; // by `seat`
const PLAYERS = SEATS.slice(1);

export function moveString(moves, { columns }) {
  return moves.map((move) => move + 1).join(columns > 9 ? "," : "");
}

export async function parseMoves(text, size) {
  return (await ask("parse", { ...size, text })).moves;
}

export function linkTo(game) {
  const moves = moveString(movesShown(game), game.size);
  const fields = { moves, you: SEATS[game.seat], ...game.size, ...(game.record && recordFields(game.record)) };
  return `#${new URLSearchParams(fields)}`.replaceAll("%2C", ",");
}

/** The same for two copies of one record. */
export const keyOf = (record) => JSON.stringify([record.rows, record.columns, record.inarow, recordFields(record)]);

function recordFields(record) {
  const fields = { game: moveString(record.moves, record) };
  PLAYERS.forEach((player, seat) => {
    fields[player] = record.teams[seat];
    if (record.forfeits[seat]) fields[`${player}-forfeit`] = record.forfeits[seat];
  });
  if (record.opening) fields.opening = record.opening;
  if (record.refused !== null) fields.refused = record.refused + 1;
  return fields;
}

/** Any field may be left out. The server refuses what is not a game. */
export async function gameAt(link, usualSize) {
  const fields = new URLSearchParams(link.slice(link.indexOf("#") + 1));
  const number = (name, usual) => (fields.has(name) ? Number(fields.get(name)) : usual);
  const size = Object.fromEntries(Object.entries(usualSize).map(([name, usual]) => [name, number(name, usual)]));
  const line = await parseMoves(fields.get("moves") ?? "", size);
  const seat = SEATS.includes(fields.get("you")) ? SEATS.indexOf(fields.get("you")) : markAt(line.length);
  if (!fields.has("game")) return newGame(size, seat, line);
  const record = {
    ...size,
    moves: await parseMoves(fields.get("game"), size),
    teams: PLAYERS.map((player, index) => fields.get(player) ?? `player ${index + 1}`),
    forfeits: PLAYERS.map((player) => fields.get(`${player}-forfeit`) ?? ""),
    opening: number("opening", 0),
    refused: fields.has("refused") ? number("refused") - 1 : null,
  };
  const game = { ...reviewOf(record, "From a link", seat), line, ply: line.length };
  return isOnRecord(game) ? atRecordedPly(game, game.ply) : game;
}

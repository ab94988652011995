// The list of games, from the server's folder and from opened files. Losses come first.

import { answers, ask } from "./api.js";
import { byId, chip, element, reveal, showError, store, stored } from "./dom.js";
import { keyOf } from "./link.js";
import * as review from "./review.js";
import * as table from "./table.js";

const RESULTS = { 0: "Lost", 0.5: "Drew", 1: "Won" };
const MOST_ERRORS_SHOWN = 3;
const entries = new Map(); // by name and record: { name, points, record, review, button }
let uploads = stored("sessionStorage", "uploads") ?? [];
let listed = []; // in order
let team = null; // whose side it is told from, if that was chosen
let megabytes = 0;

const idOf = ({ name, record }) => `${name} ${keyOf(record)}`;

export async function start(setup, opensFirst) {
  ({ team } = setup);
  ({ megabytes } = setup.limits);
  byId("replay").onchange = ({ target }) => {
    openFiles([...target.files]);
    target.value = ""; // so that the same file can be opened again
  };
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => {
    event.preventDefault();
    if (setup.gravity) openFiles([...event.dataTransfer.files]);
  };
  byId("team").onchange = ({ target }) => {
    team = target.value;
    render();
  };
  table.onShow(markCurrent);
  const { games, errors } = setup.lists_games ? await ask("games") : { games: [], errors: [] };
  add([...games, ...uploads]);
  if (opensFirst) await openFirstOf(games);
  const isStranger = games.length && team !== null && team !== byId("team").value;
  showErrors([...(isStranger ? [`No game has a team named ${team}.`] : []), ...errors]);
}

async function openFiles(files) {
  const [games, errors] = [[], []];
  showError(null);
  for (const file of files) {
    const found = await read(file).catch((error) => ({ games: [], errors: [error.message] }));
    games.push(...found.games);
    errors.push(...found.errors);
  }
  store("sessionStorage", "uploads", (uploads = [...uploads, ...games]));
  add(games);
  await openFirstOf(games);
  showErrors(errors);
}

async function read(file) {
  if (file.size > megabytes * 1e6) throw new Error(`${file.name} is over the limit of ${megabytes} MB`);
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} cannot be read; if it is a folder, drop the files in it`);
  });
  return ask(`games?${new URLSearchParams({ name: file.name })}`, bytes);
}

function showErrors(errors) {
  const lines = [...new Set(errors)];
  const more = lines.splice(MOST_ERRORS_SHOWN).length;
  if (lines.length) showError(new Error([...lines, ...(more ? [`and ${more} more`] : [])].join("\n")));
}

function add(games) {
  for (const game of games) entries.set(idOf(game), entries.get(idOf(game)) ?? { ...game });
  render();
}

function openFirstOf(games) {
  const ids = new Set(games.map(idOf));
  const first = listed.find((entry) => ids.has(idOf(entry)));
  return first && review.open(first.record, first.name);
}

/** The team in the most games comes first, since that is usually yours. */
function teamsByGames() {
  const counts = new Map();
  for (const { record } of entries.values()) {
    for (const name of new Set(record.teams)) counts.set(name, 1 + (counts.get(name) ?? 0));
  }
  return [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a));
}

function render() {
  const teams = teamsByGames();
  const side = teams.includes(team) ? team : teams[0];
  const rank = ({ record, points }) => (record.teams.includes(side) ? (points?.[record.teams.indexOf(side)] ?? 2) : 3);
  listed = [...entries.values()].sort((a, b) => rank(a) - rank(b));
  document.body.classList.toggle("has-library", listed.length > 1);
  byId("team").replaceChildren(...teams.map((name) => new Option(name, name, false, name === side)));
  byId("games").replaceChildren(...listed.map((entry) => element("li", "", (entry.button = buttonFor(entry, side)))));
  byId("game-count").textContent = `${listed.length} games, losses first`;
  markCurrent(table.current());
  findDecidingMoves(listed).catch(showError);
}

function buttonFor(entry, side) {
  const { name, points, record } = entry;
  const seat = record.teams.indexOf(side);
  const result = seat < 0 ? "" : (RESULTS[points?.[seat]] ?? "Unfinished");
  const players = seat < 0 ? [record.teams.join(" v ")] : [`v ${record.teams[1 - seat]}`];
  const where = seat < 0 ? [] : [chip(seat + 1), seat ? "second, " : "first, "];
  const button = element(
    "button",
    "",
    element("span", "versus", element("b", `outcome ${result.toLowerCase()}`, result), ...players),
    element("span", "note", ...where, element("span", "decided", decision(entry))),
    element("span", "note file", name.split("/").at(-1)),
  );
  button.title = name;
  button.onclick = () => review.open(record, name);
  return button;
}

function decision({ record, review: found }) {
  if (!found) return record.forfeits.some(Boolean) ? "a forfeit" : "still working";
  const move = found.deciding_move;
  const forfeit = record.forfeits.some(Boolean) ? ", then a forfeit" : "";
  if (move > record.moves.length) return `a forfeit at move ${move}`;
  if (move) return `decided at move ${move}${forfeit}`;
  if (!found.points) return "not decided";
  if (found.values.includes(null)) return `too large to solve${forfeit}`;
  return `${record.opening ? "decided by the random opening" : "no move changed the result"}${forfeit}`;
}

/** From the top, one at a time, until the list is drawn again. */
async function findDecidingMoves(list) {
  for (const entry of list.filter(({ review: found }) => !found)) {
    for await (const found of answers("review", entry.record, () => list === listed)) {
      if (!found.working) entry.review = found;
    }
    entry.button.querySelector(".decided").textContent = decision(entry);
  }
}

function markCurrent(game) {
  const current = game?.record && entries.get(idOf(game));
  const previous = byId("games").querySelector('[aria-current="true"]');
  if (previous === current?.button) return;
  if (previous) previous.ariaCurrent = false;
  if (!current) return;
  current.button.ariaCurrent = true;
  reveal(current.button.parentElement);
}

// Starts the page on the game in the link, or else on the one that was left here.

import { ask, isServerDown } from "./api.js";
import * as board from "./board.js";
import { byId, press, showError, store, stored } from "./dom.js";
import { newGame } from "./game.js";
import * as keyboard from "./keyboard.js";
import * as library from "./library.js";
import { linkTo } from "./link.js";
import * as play from "./play.js";
import * as review from "./review.js";
import * as table from "./table.js";

const setup = await ask("setup");
const [rows, columns, inarow] = setup.board;
const usualSize = { rows, columns, inarow };
const storageKey = `games, version 1, ${setup.board}, ${setup.gravity}`;

function switchTo(mode) {
  table.change((game) => table.games[mode] ?? { ...newGame(game.size, 1), mode });
}

function keep(game) {
  document.body.dataset.mode = game.mode;
  press(byId("modes"), game.mode);
  history.replaceState(null, "", linkTo(game));
  store("localStorage", storageKey, { games: table.games, mode: game.mode, hints: byId("hints").checked });
}

/** What was stored has more than its link, such as the game that Undo brings back. */
async function resume(link) {
  const { games = {}, mode = "play", hints = true } = stored("localStorage", storageKey) ?? {};
  byId("hints").checked = hints;
  Object.assign(table.games, { play: newGame(usualSize, 1) }, games);
  const left = table.games[mode];
  if (link && link !== linkTo(left)) await play.paste(link, usualSize);
  await table.change((game) => !game && left);
  await table.change((game) => !game && newGame(usualSize, 1));
}

function dismissError() {
  if (!isServerDown()) showError(null);
}

const link = location.hash;
table.onShow(keep);
board.start(setup, table.drop);
play.start(setup, review.open);
review.start();
await resume(link);

keyboard.start({ play: play.keys, review: review.keys }, play.paste);
byId("modes").onclick = ({ target }) => target.value && switchTo(target.value);
byId("hints").onchange = () => table.change((game) => game);
window.onhashchange = () => {
  board.focus();
  play.paste(location.hash, usualSize);
};
document.addEventListener("click", dismissError, { capture: true });
document.addEventListener("keydown", dismissError, { capture: true });
board.focus();
await library.start(setup, !link).catch(showError);

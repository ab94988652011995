// The value graph of a reviewed game: who wins with perfect play, after each move.

import { byId } from "./dom.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [56, 288, 4, 106]; // in the units of the viewBox
const [MIDDLE, RISE, LETTER_WIDTH] = [55, 38, 5.2];
const LEVELS = { "1st wins": 1, draw: 0, "2nd wins": -1 };
const graph = byId("graph");
const y = (value) => MIDDLE - RISE * value;

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function drawGraph(review, moments, ply, goTo) {
  // A forfeit is one more step, to the result that counted.
  const values = review.forfeits.length ? [...review.values, review.points[0] - review.points[1]] : review.values;
  const plies = Math.max(values.length - 1, 1);
  const x = (at) => LEFT + ((RIGHT - LEFT) * Math.min(Math.max(at, 0), plies)) / plies;
  const unknown = review.working ? "still working" : "too large to solve";

  graph.replaceChildren(
    ...(review.opening_plies ? [band("opening", x(0), x(review.opening_plies), "random")] : []),
    ...runs(values, false).map((run) => band("unknown", x(run[0] - 0.5), x(run.at(-1) + 0.5), unknown)),
    ...Object.entries(LEVELS).flatMap(([label, value]) => [
      shape("line", { class: "level", x1: LEFT, x2: RIGHT, y1: y(value), y2: y(value) }),
      shape("text", { x: 4, y: y(value) + 3 }, label),
    ]),
    shape("line", { class: "cursor", x1: x(ply), x2: x(ply), y1: TOP, y2: BOTTOM }),
    ...runs(values, true).map((run) => {
      const points = [run[0], ...run].map((at) => `${x(at)},${y(values[at])}`); // twice, so that one shows
      return shape("polyline", { class: "value", points: points.join(" ") });
    }),
    ...moments.map(({ move, seat }) => {
      const isDeciding = move === review.deciding_move;
      const place = { cx: x(move - 1), cy: y(values[move - 1] ?? 0), r: isDeciding ? 7 : 4.5 };
      const dot = shape("circle", { class: `mistake seat-${seat}${isDeciding ? " deciding" : ""}`, ...place });
      dot.dataset.ply = move - 1;
      return dot;
    }),
  );
  graph.onclick = ({ target, clientX, clientY }) => {
    const point = new DOMPoint(clientX, clientY).matrixTransform(graph.getScreenCTM().inverse());
    goTo(Number(target.dataset.ply ?? Math.round(((point.x - LEFT) / (RIGHT - LEFT)) * plies)));
  };
}

/** The stretches of plies whose values are known, or those whose values are not. */
function runs(values, areKnown) {
  const found = [];
  values.forEach((value, at) => {
    if ((value !== null) !== areKnown) return;
    if (found.at(-1)?.at(-1) === at - 1) found.at(-1).push(at);
    else found.push([at]);
  });
  return found;
}

/** Its words stand upright where it is narrow, and are left to the tooltip where they cannot fit. */
function band(kind, from, to, words) {
  const [width, centre] = [to - from, (from + to) / 2];
  const isWide = width > LETTER_WIDTH * words.length;
  const place = isWide ? `translate(${centre} ${y(0.5)})` : `translate(${centre} ${MIDDLE}) rotate(-90)`;
  return shape(
    "g",
    { class: `band ${kind}` },
    shape("title", {}, words),
    shape("rect", { x: from, width, y: TOP, height: BOTTOM - TOP }),
    ...(width > 3 * LETTER_WIDTH ? [shape("text", { transform: place }, words)] : []),
  );
}

// The value graph of a reviewed game: who wins with perfect play, after each move.

import { byId } from "./dom.js";

const [LEFT, RIGHT, MIDDLE, RISE] = [56, 290, 55, 38]; // in the units of the viewBox
const LEVELS = { "1st wins": 1, draw: 0, "2nd wins": -1 };
const graph = byId("graph");

function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

export function drawGraph(review, ply, goTo) {
  const plies = Math.max(review.actions.length, 1);
  const x = (at) => LEFT + ((RIGHT - LEFT) * at) / plies;
  const y = (value) => MIDDLE - RISE * value;

  const levels = Object.entries(LEVELS).flatMap(([label, value]) => [
    shape("line", { class: "level", x1: LEFT, x2: RIGHT, y1: y(value), y2: y(value) }),
    shape("text", { x: 4, y: y(value) + 3 }, label),
  ]);
  const points = review.values.flatMap((value, at) => (value === null ? [] : `${x(at)},${y(value)}`));
  const mistakes = review.mistakes.map(({ move, seat }) => {
    const place = { cx: x(move - 1), cy: y(review.values[move - 1]), r: 6 };
    const dot = shape("circle", { class: `mistake seat-${seat}`, ...place });
    dot.onclick = (event) => {
      event.stopPropagation();
      goTo(move - 1);
    };
    return dot;
  });
  graph.replaceChildren(
    ...levels,
    shape("line", { class: "cursor", x1: x(ply), x2: x(ply), y1: 4, y2: 2 * MIDDLE - 4 }),
    shape("polyline", { class: "value", points: points.join(" ") }),
    ...mistakes,
  );
  graph.onclick = ({ clientX, clientY }) => {
    const point = new DOMPoint(clientX, clientY).matrixTransform(graph.getScreenCTM().inverse());
    goTo(Math.round(((point.x - LEFT) / (RIGHT - LEFT)) * plies));
  };
}

"use strict";

/** @typedef {[from: number, tone: number, leader: number, struck: number, pointsTo: ?number, variables: string]} Look */
/**
 * @typedef {[time: number, moment: string, hasFault: number, legitimate: ?boolean,
 *   tally: [inconsistent: number, changed: number, tokens: number], lines: string[], movers: number[],
 *   drops: [from: number, to: number][]]} Step
 */
/** @typedef {[x: number, y: number]} Point */
/**
 * @type {{
 *   tones: [name: string, colour: string][],
 *   nodes: [id: string, x: number, y: number, hops: ?number, unseenNeighbours: number][],
 *   edges: [a: number, b: number, goesAndComes: number[]][],
 *   looks: Look[][],
 *   steps: Step[],
 *   messages: [from: number, to: number, sent: number, arrival: number, heartbeat: number][],
 *   spotlight: number,
 * }}
 */
const { tones, nodes, edges, looks, steps, messages, spotlight } = JSON.parse(document.getElementById("data").textContent);

const [INK, LINK, DROPPED] = ["#1c2128", "#b4bcc4", "#882255"];
const MOVING = getComputedStyle(document.body).getPropertyValue("--moving");
const [CHANGED, TOKEN, INCONSISTENT] = [1, 2, 3];
const LAST = steps.length - 1;
/** A few steps a second, or as many as it takes to play the trial in half a minute. */
const STEPS_PER_SECOND = Math.max(4, LAST / 30);
const MEAN_EDGE = edges.reduce((sum, [a, b]) => sum + Math.hypot(nodes[a][1] - nodes[b][1], nodes[a][2] - nodes[b][2]), 0) / edges.length || 1;
const IS_PART = nodes.some(([, , , , unseen]) => unseen);

/** @param {string} id */
const element = (id) => document.getElementById(id);
const [network, timeline, slider, choice] = ["network", "timeline", "position", "node"].map(element);

const opening = steps.findIndex(([time, , hasFault]) => hasFault && time === spotlight);
const victim = looks.findIndex((_, node) => lookOf(node, Math.max(opening, 0))[3]);
/** `position` counts steps. Between two of them, it moves only the messages. */
const view = { position: Math.max(opening, 0), node: Math.max(victim, 0), zoom: 1, centre: [0.5, 0.5], playing: 0 };
/** @type {Point[]} Where the nodes were last drawn. */
let places = [];
let described = "";

/** @param {number} node @param {number} step @returns {Look} */
function lookOf(node, step) {
  let [low, high] = [0, looks[node].length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    [low, high] = looks[node][middle][0] <= step ? [middle, high] : [low, middle];
  }
  return looks[node][low];
}

/** Clears a canvas, and gives a pen that draws on it in CSS pixels. @param {HTMLCanvasElement} canvas */
function penFor(canvas) {
  [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

/** @param {CanvasRenderingContext2D} pen @param {Point[]} points */
function outline(pen, points) {
  points.forEach(([x, y], index) => (index ? pen.lineTo(x, y) : pen.moveTo(x, y)));
}

/** Fills or strokes what `shape` outlines. @param {CanvasRenderingContext2D} pen @param {() => void} shape */
function paint(pen, { fill = "", stroke = "", width = 1 }, shape) {
  pen.beginPath();
  shape();
  Object.assign(pen, { fillStyle: fill, strokeStyle: stroke, lineWidth: width });
  if (fill) pen.fill();
  if (stroke) pen.stroke();
}

/** @param {CanvasRenderingContext2D} pen @param {Point} centre @param {number} radius */
function circle(pen, [x, y], radius) {
  pen.moveTo(x + radius, y);
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

/** @param {number} from @param {number} to @param {number} share @returns {Point} */
function along(from, to, share) {
  return [0, 1].map((axis) => places[from][axis] + (places[to][axis] - places[from][axis]) * share);
}

/** Pixels for one unit of the layout. */
function scale() {
  const reach = (axis) => nodes.reduce((most, node) => Math.max(most, Math.abs(node[axis] - 0.5)), 0.1);
  return view.zoom * Math.min((network.clientWidth / 2 - 28) / reach(1), (network.clientHeight / 2 - 24) / reach(2));
}

/** @param {number} step */
function drawNetwork(step) {
  const [pen, unit] = [penFor(network), scale()];
  places = nodes.map(([, x, y]) => [
    network.clientWidth / 2 + (x - view.centre[0]) * unit,
    network.clientHeight / 2 + (y - view.centre[1]) * unit,
  ]);
  const radius = Math.min(11, Math.max(1.5, unit * Math.min(0.1 / Math.sqrt(nodes.length), MEAN_EDGE / 3)));
  const present = edges.filter(([, , turns]) => turns.filter((turn) => turn <= step).length % 2 === 0);
  paint(pen, { stroke: LINK, width: Math.min(1.5, radius / 4) }, () =>
    present.forEach(([a, b]) => outline(pen, [places[a], places[b]])),
  );
  for (const node of steps[step][6]) {
    paint(pen, { fill: MOVING }, () => circle(pen, places[node], radius + 7));
  }
  const shown = nodes.map((_, node) => [node, lookOf(node, step)]).sort((a, b) => a[1][1] - b[1][1]);
  shown.forEach(([node, look]) => drawPointer(pen, node, look[4], radius));
  drawMessages(pen, step, Math.max(1.5, radius / 3));
  shown.forEach(([node, look]) => drawNode(pen, places[node], look, radius));
  drawLabels(pen, radius);
}

/** @param {CanvasRenderingContext2D} pen @param {number} node @param {?number} target @param {number} radius */
function drawPointer(pen, node, target, radius) {
  if (target === null || radius < 3) return;
  const [[x, y], [toX, toY]] = [places[node], places[target]];
  const angle = Math.atan2(toY - y, toX - x);
  const corner = (turn, reach) => [x + Math.cos(angle + turn) * reach, y + Math.sin(angle + turn) * reach];
  paint(pen, { fill: "#57606a" }, () => outline(pen, [corner(0, radius * 2), corner(0.55, radius), corner(-0.55, radius)]));
}

/** @param {CanvasRenderingContext2D} pen @param {Point} place @param {Look} look @param {number} radius */
function drawNode(pen, [x, y], [, tone, leader, struck], radius) {
  const [fill, size] = [tones[tone][1], tone > CHANGED || leader ? Math.max(radius, 2.5) : radius];
  if (leader) {
    const reach = size * 1.45;
    const corners = [[x, y - reach], [x + reach, y], [x, y + reach], [x - reach, y], [x, y - reach], [x + reach, y]];
    paint(pen, { fill, stroke: INK, width: Math.min(2, size / 2.5) }, () => outline(pen, corners));
  } else {
    paint(pen, { fill }, () => circle(pen, [x, y], size));
  }
  if (struck) paint(pen, { stroke: INK, width: 1.5 }, () => circle(pen, [x, y], size * 1.4 + 3));
}

/** @param {CanvasRenderingContext2D} pen @param {number} step @param {number} size */
function drawMessages(pen, step, size) {
  const now = steps[step][0] + (view.position - step) * (steps[Math.min(step + 1, LAST)][0] - steps[step][0]);
  const withHeartbeats = element("heartbeats").checked;
  for (const [from, to, sent, arrival, heartbeat] of messages) {
    if (sent >= now) break;
    if (arrival > now && (withHeartbeats || !heartbeat)) {
      const style = heartbeat ? { fill: "#fff", stroke: "#57606a" } : { fill: INK };
      paint(pen, style, () => circle(pen, along(from, to, (now - sent) / (arrival - sent)), size));
    }
  }
  for (const [x, y] of steps[step][7].map(([from, to]) => along(from, to, 0.5))) {
    paint(pen, { stroke: DROPPED, width: 2 }, () =>
      [-5, 5].forEach((slant) => outline(pen, [[x - 5, y - slant], [x + 5, y + slant]])),
    );
  }
}

/** Names the chosen node, and as many others as there is room for. @param {CanvasRenderingContext2D} pen @param {number} radius */
function drawLabels(pen, radius) {
  const inSight = (node) => places[node].every((at, axis) => at > 0 && at < [network.clientWidth, network.clientHeight][axis]);
  const visible = [...nodes.keys()].filter(inSight);
  const named = visible.length <= 150 ? visible.filter((node) => node !== view.node) : [];
  const taken = [view.node, ...named].map((node) => [...places[node], 2 * radius, 2 * radius]);
  const isFree = ([x, y, width, height]) =>
    x > width / 2 && x + width / 2 < network.clientWidth &&
    taken.every((box) => Math.abs(box[0] - x) * 2 >= box[2] + width || Math.abs(box[1] - y) * 2 >= box[3] + height);
  Object.assign(pen, { textAlign: "center", textBaseline: "middle", strokeStyle: "#fff", lineWidth: 3 });
  for (const node of [view.node, ...named]) {
    const [chosen, [x, y], letters] = [node === view.node, places[node], [...nodes[node][0]]];
    const text = letters.length > 16 ? `${letters.slice(0, 15).join("")}…` : nodes[node][0];
    Object.assign(pen, { font: `${chosen ? "bold 13px" : "11px"} system-ui, sans-serif`, fillStyle: chosen ? INK : "#57606a" });
    const [width, gap] = [pen.measureText(text).width, radius * (chosen ? 1.4 : 1) + 5];
    const spots = [[0, -gap - 6], [0, gap + 6], [gap + width / 2, 0], [-gap - width / 2, 0]];
    const boxes = spots.map(([across, down]) => [x + across, y + down, width + 2, 12]);
    const box = boxes.find(isFree) ?? (chosen && [Math.max(width / 2, Math.min(network.clientWidth - width / 2, x)), ...boxes[0].slice(1)]);
    if (box) {
      taken.push(box);
      pen.strokeText(text, box[0], box[1]);
      pen.fillText(text, box[0], box[1]);
    }
  }
}

/** How many nodes are inconsistent at each step, or else how many tokens there are, or else how many have changed. */
function drawTimeline() {
  const [pen, width, height] = [penFor(timeline), timeline.clientWidth, timeline.clientHeight];
  const most = (place) => steps.reduce((most, step) => Math.max(most, step[4][place]), 0);
  const [place, tone] = [[0, INCONSISTENT], [2, TOKEN]].find(([place]) => most(place)) ?? [1, CHANGED];
  const [top, x] = [Math.max(1, most(place)), (step) => (Math.min(step, LAST) / LAST) * width];
  const stairs = steps.flatMap((step, index) => [index, index + 1].map((at) => [x(at), height - (step[4][place] / top) * (height - 14)]));
  paint(pen, { fill: tones[tone][1] }, () => outline(pen, [[0, height], ...stairs, [width, height]]));
  paint(pen, { stroke: INK }, () =>
    steps.forEach(([, , hasFault], index) => hasFault && outline(pen, [[x(index), 14], [x(index), height]])),
  );
  Object.assign(pen, { font: "11px system-ui, sans-serif", fillStyle: "#57606a" });
  pen.fillText(`${["Inconsistent nodes", "Changed nodes", "Tokens"][place]} by step, up to ${most(place)}`, 0, 10);
}

/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} step */
function describe(step) {
  const [, moment, , legitimate, [inconsistent, changed, tokens], lines] = steps[step];
  const sentences = (parts) => parts.filter(Boolean).join(" ");
  element("time").textContent = moment;
  element("step").textContent = `Step ${step} of ${LAST}`;
  slider.ariaValueText = `Step ${step}, ${moment}`;
  element("standing").textContent = sentences([
    legitimate !== null && (legitimate ? "Legitimate." : "Not legitimate."),
    IS_PART && "Among those shown:",
    inconsistent && `${counted(inconsistent, "node")} inconsistent.`,
    tokens && `${counted(tokens, "token")}.`,
    `${counted(changed, "node")} changed.`,
  ]);
  const told = lines.length ? lines : [{ 0: "The trace begins.", [LAST]: "The trace ends." }[step] ?? "Messages are sent."];
  element("events").replaceChildren(...told.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
  const [[, tone, leader, , , variables], [, , , hops, unseen]] = [lookOf(view.node, step), nodes[view.node]];
  choice.selectedIndex = view.node;
  element("variables").textContent = variables;
  element("about").textContent = sentences([
    tone && `${tones[tone][0].replace(/^./, (first) => first.toUpperCase())}.`,
    leader && "Leader.",
    hops !== null && (hops ? `${counted(hops, "hop")} from a victim.` : "A victim."),
    unseen && `${counted(unseen, "neighbour")} not shown.`,
  ]);
}

/** @param {Partial<typeof view>} changes */
function show(changes = {}) {
  Object.assign(view, changes);
  view.position = Math.max(0, Math.min(LAST, view.position));
  if (view.position === LAST) view.playing = 0;
  const step = Math.floor(view.position);
  slider.value = view.position;
  element("play").textContent = view.playing ? "Pause" : "Play";
  network.style.touchAction = view.zoom > 1 ? "none" : "auto";
  drawNetwork(step);
  if (described !== (described = `${step} ${view.node}`)) describe(step);
}

/** @param {number} position */
const goTo = (position) => show({ position, playing: 0 });

function togglePlay() {
  if (view.playing) return goTo(view.position);
  let last = performance.now();
  const started = last;
  const advance = (now) => {
    if (view.playing !== started) return;
    show({ position: view.position + (Math.max(0, now - last) / 1000) * STEPS_PER_SECOND * element("speed").value });
    last = now;
    requestAnimationFrame(advance);
  };
  show({ position: view.position === LAST ? 0 : view.position, playing: started });
  requestAnimationFrame(advance);
}

/** Zooms in on the chosen node. @param {number} factor */
function zoomBy(factor) {
  const zoom = Math.max(1, Math.min(256, view.zoom * factor));
  show({ zoom, centre: zoom > 1 ? nodes[view.node].slice(1, 3) : [0.5, 0.5] });
}

const actions = {
  play: togglePlay,
  back: () => goTo(Math.ceil(view.position) - 1),
  forward: () => goTo(Math.floor(view.position) + 1),
  fault: () => {
    const faults = [...steps.keys()].filter((step) => steps[step][2]);
    goTo(faults.find((step) => step > view.position) ?? faults[0] ?? view.position);
  },
  closer: () => zoomBy(2),
  farther: () => zoomBy(0.5),
};
const keys = {
  " ": actions.play,
  ArrowLeft: actions.back,
  ArrowRight: actions.forward,
  Home: () => goTo(0),
  End: () => goTo(LAST),
  f: actions.fault,
  F: actions.fault,
  "+": actions.closer,
  "=": actions.closer,
  "-": actions.farther,
};

Object.entries(actions).forEach(([id, action]) => element(id).addEventListener("click", action));
addEventListener("keydown", (event) => {
  const isTaken = event.target.matches("select") || (event.key === " " && event.target.matches("button, [type=checkbox]"));
  if (Object.hasOwn(keys, event.key) && !isTaken && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    keys[event.key]();
  }
});
slider.addEventListener("input", () => goTo(slider.valueAsNumber));
choice.addEventListener("change", () => show({ node: choice.selectedIndex }));
element("heartbeats").addEventListener("change", () => show());
network.addEventListener("click", ({ offsetX, offsetY }) => {
  const distance = (node) => Math.hypot(places[node][0] - offsetX, places[node][1] - offsetY);
  const node = [...nodes.keys()].reduce((best, node) => (distance(node) < distance(best) ? node : best));
  if (distance(node) < 24) show({ node });
});
network.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
  if (buttons && view.zoom > 1) show({ centre: [view.centre[0] - movementX / scale(), view.centre[1] - movementY / scale()] });
});

slider.max = LAST;
nodes.forEach(([id]) => choice.add(new Option(id)));
new ResizeObserver(() => [drawTimeline(), show()]).observe(network);
show();

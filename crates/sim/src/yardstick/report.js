// @ts-check
"use strict";

/** @typedef {[number, number]} Point */
/** @typedef {number[]} Frame Time; true x, y and heading; drawn x, y and heading. */
/** @typedef {{name: string, compared: boolean, score: Record<string, number>, curve: (number|null)[], films: Frame[][]}} Method */
/** @typedef {{pen: CanvasRenderingContext2D, width: number, height: number}} Sheet */
/** @typedef {{low: number, high: number, ticks: number[], log: boolean, label: (value: number) => string}} Axis */

/** @type {(id: string) => any} */
const element = (id) => document.getElementById(id);
/** @type {{title: string, duration: number, players: number, methods: Method[]}} */
const data = JSON.parse(element("data").textContent);
const compared = data.methods.filter((method) => method.compared);
const [INK, FAINT, GRID] = ["#1d2530", "#5b6676", "#e6e9ee"];

/** @type {(method: Method) => string} */
const colour = (method) => ({ classic: "#d9622b", interpolated: "#8a5fc7" })[method.name] ?? "#0f7fb5";
/** @type {(metres: number) => string} */
const distance = (metres) => (metres < 1 ? `${+(metres * 100).toPrecision(3)} cm` : `${+metres.toPrecision(3)} m`);
/** @type {(metres: number, decimals?: number) => string} */
const centimetres = (metres, decimals = 0) =>
  metres > 0 && metres < 0.99e-4 ? "<0.01 cm" : `${(metres * 100).toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: 2 })} cm`;
/** @type {(method: Method) => Frame[]} */
const film = (method) => method.films[element("player").selectedIndex] ?? [];

/** Clears a canvas, and sizes it to its box. @type {(canvas: HTMLCanvasElement) => Sheet} */
function sheet(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  [pen.font, pen.lineJoin, pen.textBaseline] = ["12px system-ui, sans-serif", "round", "middle"];
  return { pen, width, height };
}

/** @type {(on: Sheet, points: Point[], style: string, width?: number) => void} */
function line({ pen }, points, style, width = 1) {
  [pen.strokeStyle, pen.lineWidth] = [style, width];
  pen.beginPath();
  points.forEach((point) => pen.lineTo(...point));
  pen.stroke();
}

/** @type {(on: Sheet, words: string, at: Point, style: string, align?: CanvasTextAlign) => void} */
function text({ pen }, words, at, style, align = "left") {
  [pen.fillStyle, pen.textAlign] = [style, align];
  pen.fillText(words, ...at);
}

/** Whole powers of ten around the values. @type {(values: number[], label: Axis["label"]) => Axis} */
function logAxis(values, label) {
  const powers = values.map((value) => Math.log10(Math.max(value, 1e-4)));
  const [first, last] = [Math.floor(Math.min(...powers)), Math.floor(Math.max(...powers)) + 1];
  const ticks = Array.from({ length: last - first + 1 }, (_, index) => 10 ** (first + index));
  return { low: 10 ** first, high: 10 ** last, ticks, log: true, label };
}

/** Draws the axes, and returns the map from values to pixels. @type {(on: Sheet, x: Axis, y: Axis) => (x: number, y: number) => Point} */
function chart(on, x, y) {
  /** @type {(axis: Axis, value: number) => number} */
  const share = ({ low, high, log }, value) =>
    log ? Math.log(Math.max(value, low) / low) / Math.log(high / low) : (value - low) / (high - low);
  /** @type {(a: number, b: number) => Point} */
  const place = (a, b) => [72 + share(x, a) * (on.width - 102), on.height - 24 - share(y, b) * (on.height - 34)];
  for (const tick of x.ticks) {
    line(on, [place(tick, y.low), place(tick, y.high)], GRID);
    text(on, x.label(tick), [place(tick, y.low)[0], on.height - 10], FAINT, "center");
  }
  for (const tick of y.ticks) {
    line(on, [place(x.low, tick), place(x.high, tick)], GRID);
    text(on, y.label(tick), [66, place(x.low, tick)[1]], FAINT, "right");
  }
  return place;
}

function fillTable() {
  element("trial").textContent = data.title;
  for (const method of data.methods) {
    const { mean_error, p99_error, mean_angle_error_degrees, roughness, down_bytes_per_s } = method.score;
    const cells = [method.name, centimetres(mean_error, 2), centimetres(p99_error, 2), `${mean_angle_error_degrees.toFixed(2)}°`,
      roughness.toFixed(2), Math.round(down_bytes_per_s).toLocaleString("en")];
    const row = element("scores").insertRow();
    cells.forEach((cell) => (row.insertCell().textContent = cell));
    row.cells[0].style.color = colour(method);
  }
}

function drawErrors() {
  const on = sheet(element("errors"));
  const ticks = [0, 1, 2, 3, 4].map((quarter) => (data.duration * quarter) / 4);
  const time = { low: 0, high: data.duration, ticks, log: false, label: (/** @type {number} */ s) => `${+s.toFixed(1)} s` };
  const place = chart(on, time, logAxis(compared.flatMap((method) => method.curve.flatMap((error) => error ?? [])), centimetres));
  for (const method of compared) {
    const step = data.duration / method.curve.length;
    const points = method.curve.flatMap((error, index) => (error === null ? [] : [place((index + 0.5) * step, error)]));
    line(on, points, colour(method), 1.5);
  }
}

function drawCosts() {
  const on = sheet(element("costs"));
  /** @type {(key: string) => number[]} */
  const all = (key) => data.methods.map((method) => method.score[key]);
  const place = chart(on, logAxis(all("down_bytes_per_s"), (bytes) => `${bytes / 1000} kB/s`), logAxis(all("mean_error"), centimetres));
  for (const method of data.methods) {
    const [x, y] = place(method.score.down_bytes_per_s, method.score.mean_error);
    const side = method.compared === (x > on.width / 2) ? -1 : 1;
    text(on, method.name.replace("panzer, ", ""), [x + 9 * side, y], colour(method), side < 0 ? "right" : "left");
    on.pen.beginPath();
    on.pen.arc(x, y, method.compared ? 5 : 3, 0, 7);
    on.pen.fill();
  }
}

function drawPaths() {
  const [on, frames] = [sheet(element("paths")), film(compared[0])];
  const [xs, ys] = [1, 2].map((axis) => frames.map((frame) => frame[axis]));
  const [left, right, bottom, top] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  const scale = Math.min((on.width - 30) / (right - left + 1), (on.height - 60) / (top - bottom + 1));
  /** @type {(frames: Frame[], x: number) => Point[]} */
  const path = (frames, x) => frames.map((frame) => [
    on.width / 2 + (frame[x] - (left + right) / 2) * scale, on.height / 2 - 12 - (frame[x + 1] - (bottom + top) / 2) * scale]);
  line(on, path(frames, 1), "#d3d8df", 7);
  [...compared].reverse().forEach((method) => line(on, path(film(method), 4), colour(method), 1.2));
  const bar = 10 ** Math.floor(Math.log10(120 / scale));
  line(on, [[4, on.height - 10], [4 + bar * scale, on.height - 10]], INK, 2);
  text(on, distance(bar), [10 + bar * scale, on.height - 10], FAINT);
}

/** @type {(canvas: HTMLCanvasElement, method: Method, time: number) => void} */
function drawReplay(canvas, method, time) {
  const [on, frames, scale] = [sheet(canvas), film(method), 56];
  const index = Math.max(0, frames.findLastIndex((frame) => frame[0] <= time));
  if (!frames[index]) return;
  const [, x, y, heading, drawnX, drawnY, drawnHeading] = frames[index];
  /** @type {(a: number, b: number) => Point} */
  const place = (a, b) => [on.width / 2 + (a - x) * scale, on.height / 2 - (b - y) * scale];
  for (let metres = -9; metres <= 9; metres++) {
    const [across, down] = place(Math.round(x) + metres, Math.round(y) + metres);
    line(on, [[across, 0], [across, on.height]], GRID);
    line(on, [[0, down], [on.width, down]], GRID);
  }
  const trail = frames.slice(Math.max(0, index - 60), index + 1);
  line(on, trail.map((frame) => place(frame[1], frame[2])), "#d3d8df", 7);
  on.pen.fillStyle = colour(method);
  trail.forEach((frame) => on.pen.fillRect(...place(frame[4] - 0.025, frame[5] + 0.025), 3, 3));
  /** @type {(a: number, b: number, turn: number) => Point[]} */
  const arrow = (a, b, turn) => [[0, 0.7], [0.45, 0.2], [0.45, -0.55], [-0.45, -0.55], [-0.45, 0.2], [0, 0.7]].map(([u, v]) =>
    place(a + u * Math.cos(turn) - v * Math.sin(turn), b + u * Math.sin(turn) + v * Math.cos(turn)));
  line(on, arrow(drawnX, drawnY, drawnHeading), colour(method));
  on.pen.fill();
  line(on, arrow(x, y, heading), INK, 2);
  on.pen.font = "600 15px system-ui, sans-serif";
  text(on, method.name, [12, 18], colour(method));
  text(on, `${Math.round(Math.hypot(drawnX - x, drawnY - y) * 100)} cm off`, [on.width - 12, 18], INK, "right");
}

function start() {
  const canvases = compared.map(() => element("replay").appendChild(document.createElement("canvas")));
  const [slider, button] = [element("time"), element("play")];
  compared[0].films.forEach((_, index) => element("player").add(new Option(String(index + 1))));
  element("reel").textContent = describeReel(compared[0].films, data);
  slider.value = 0;
  cue(slider, film(compared[0]));
  let [playing, last] = [true, performance.now()];
  button.onclick = () => (button.textContent = (playing = !playing) ? "Pause" : "Play");
  element("player").onchange = () => (cue(slider, film(compared[0])), drawPaths());

  function frame() {
    const elapsed = (performance.now() - last) / 1000;
    last += elapsed * 1000;
    if (playing) advance(slider, elapsed * element("speed").value);
    element("clock").textContent = `${(+slider.value).toFixed(1)} s`;
    compared.forEach((method, index) => drawReplay(canvases[index], method, +slider.value));
    requestAnimationFrame(frame);
  }
  const drawCharts = () => [drawPaths, drawErrors, drawCosts].forEach((draw) => draw());
  fillTable();
  explainMethods(compared, colour);
  drawCharts();
  addEventListener("resize", drawCharts);
  frame();
}

start();

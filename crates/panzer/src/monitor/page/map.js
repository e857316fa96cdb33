// The map of a room. Entities glide from the last scene to the newest, so it runs one behind.

import { watchGestures } from "./gestures.js";
import { dotAt, drawLabel } from "./labels.js";
import { isSilent } from "./silence.js";

const COLOURS = ["#5cb3ff", "#58c98d", "#d79bff", "#ff8f6b", "#4fd6d0", "#f28fb8"];
const [ACCENT, GRID, FAINT, TEXT] = ["#f2b544", "#1b232c", "#6c7a89", "#dfe6ee"];
// With more entities than these on screen, trails and then names are clutter.
const MOST_TRAILS = 300;
const MOST_NAMES = 50;
const TRAIL_SCENES = 10;
// In CSS pixels.
const GRID_SPACING = 70;

export const colourOf = (kind) => COLOURS[kind % COLOURS.length];

const mix = (from, to, share) => from.map((start, axis) => start + (to[axis] - start) * share);

export class RoomMap {
  markedId;
  #canvas;
  #scene = { entities: [], clients: [], totals: {} };
  // Each entity's positions in recent scenes, by id, newest last.
  #trails = new Map();
  #players = new Map();
  #silent = new Set();
  #inView = null;
  #lastCentre = null;
  #shownAt = 0;
  #glideMs = 1;
  #upAxis = 1;
  // `scale` is pixels to a unit. Until the reader moves it, the camera keeps `#bounds` in sight.
  #camera = { x: 0, y: 0, scale: 1 };
  #bounds = null;
  #isFitting = true;
  #isDrawDue = false;
  #dots = [];

  constructor(canvas, onChoose) {
    this.#canvas = canvas;
    watchGestures(canvas, {
      tap: (spot, reach) => onChoose(dotAt(this.#dots, spot, reach)),
      hover: (spot, reach) => (canvas.title = dotAt(this.#dots, spot, reach)?.name ?? ""),
      pan: (right, down) => this.#pan(right, down),
      zoom: (spot, factor) => this.#zoom(spot, factor),
    });
    new ResizeObserver(() => this.#requestDraw()).observe(canvas);
  }

  show(scene) {
    const last = this.#scene;
    const trails = scene.entities.map(({ id, at }) => {
      return [id, [...(this.#trails.get(id) ?? [at]).slice(-TRAIL_SCENES), at]];
    });
    this.#trails = new Map(trails);
    this.#players = new Map(scene.clients.map(({ id, player }) => [id, player || String(id)]));
    this.#silent = new Set(scene.clients.filter(isSilent).map(({ id }) => id));
    this.#inView = scene.view && new Set(scene.view.entities);
    this.#lastCentre = last.view?.client === scene.view?.client ? last.view?.centre : null;
    this.#glideMs = Math.min(performance.now() - this.#shownAt, 1000);
    [this.#scene, this.#shownAt] = [scene, performance.now()];
    if (scene.room === last.room) this.#growBounds();
    else this.fit();
    this.#draw();
  }

  setUpAxis(axis) {
    this.#upAxis = axis;
    this.fit();
  }

  fit() {
    [this.#bounds, this.#isFitting] = [null, true];
    this.#growBounds();
    this.#requestDraw();
  }

  zoomBy(factor) {
    this.#zoom({ x: this.#canvas.clientWidth / 2, y: this.#canvas.clientHeight / 2 }, factor);
  }

  // Bounds never shrink by themselves, or the map would breathe as the outermost entities move.
  #growBounds() {
    for (const { at } of this.#scene.entities) {
      const [x, y] = [at[0], at[this.#upAxis]];
      const { left = x, right = x, bottom = y, top = y } = this.#bounds ?? {};
      this.#bounds = {
        left: Math.min(left, x),
        right: Math.max(right, x),
        bottom: Math.min(bottom, y),
        top: Math.max(top, y),
      };
    }
  }

  #aim(width, height) {
    if (!this.#isFitting || !this.#bounds) return;
    const { left, right, bottom, top } = this.#bounds;
    const scale = 0.86 * Math.min(width / Math.max(right - left, 10), height / Math.max(top - bottom, 10));
    this.#camera = { x: (left + right) / 2, y: (bottom + top) / 2, scale };
  }

  #pan(right, down) {
    this.#camera.x -= right / this.#camera.scale;
    this.#camera.y += down / this.#camera.scale;
    this.#isFitting = false;
    this.#requestDraw();
  }

  // The point under the pointer stays where it is.
  #zoom({ x, y }, factor) {
    const right = x - this.#canvas.clientWidth / 2;
    const down = y - this.#canvas.clientHeight / 2;
    this.#pan(-right, -down);
    const scale = this.#camera.scale * factor;
    this.#camera.scale = Math.min(Math.max(scale, 1e-10), 1e4);
    this.#pan(right, down);
  }

  #requestDraw() {
    if (this.#isDrawDue) return;
    this.#isDrawDue = true;
    requestAnimationFrame(() => {
      this.#isDrawDue = false;
      this.#draw();
    });
  }

  #draw() {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    if (width === 0 || height === 0) return;
    this.#aim(width, height);
    const [camera, view] = [this.#camera, this.#scene.view];
    const project = (at) => [
      width / 2 + (at[0] - camera.x) * camera.scale,
      height / 2 - (at[this.#upAxis] - camera.y) * camera.scale,
    ];
    const share = Math.min((performance.now() - this.#shownAt) / this.#glideMs, 1);
    const isOnScreen = ({ spot: [x, y] }) => x > -9 && x < width + 9 && y > -9 && y < height + 9;
    this.#dots = this.#scene.entities.map((entity) => this.#dot(entity, share, project)).filter(isOnScreen);

    const pen = blankPen(this.#canvas);
    drawGrid(pen, camera, width, height);
    if (view?.centre && view.radius) {
      drawView(pen, project(mix(this.#lastCentre ?? view.centre, view.centre, share)), view.radius * camera.scale);
    }
    drawDots(pen, this.#dots, project);
    for (const { spot: [x, y] } of this.#dots.filter(({ id }) => id === this.markedId)) {
      Object.assign(pen, { strokeStyle: TEXT, globalAlpha: 1, lineWidth: 1.5 });
      pen.strokeRect(x - 8, y - 8, 16, 16);
    }
    if (share < 1) this.#requestDraw();
  }

  #dot({ id, kind, owner }, share, project) {
    const trail = this.#trails.get(id);
    const isChosen = owner === this.#scene.view?.client;
    return {
      id,
      owner,
      trail,
      isChosen,
      spot: project(mix(trail.at(-2), trail.at(-1), share)),
      name: this.#players.get(owner),
      colour: this.#silent.has(owner) ? FAINT : isChosen ? ACCENT : colourOf(kind),
      opacity: this.#inView?.has(id) === false ? 0.4 : 1,
    };
  }
}

// A cleared canvas, to be drawn on in CSS pixels.
function blankPen(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  return pen;
}

function drawGrid(pen, { x, y, scale }, width, height) {
  const decade = 10 ** Math.floor(Math.log10(GRID_SPACING / scale));
  const step = decade * [1, 2, 5, 10].find((factor) => factor * decade * scale >= GRID_SPACING);
  // Each round coordinate across `side` pixels about `centre`, and its distance from the low edge.
  const lines = (centre, side) => {
    const first = Math.ceil((centre - side / 2 / scale) / step);
    return Array.from({ length: side / scale / step + 1 }, (_, index) => {
      const coordinate = (first + index) * step;
      return [Number(coordinate.toPrecision(12)), Math.round(side / 2 + (coordinate - centre) * scale)];
    });
  };
  const [columns, rows] = [lines(x, width), lines(y, height)];
  pen.fillStyle = GRID;
  for (const [, left] of columns) pen.fillRect(left, 0, 1, height);
  for (const [, up] of rows) pen.fillRect(0, height - up, width, 1);
  pen.fillStyle = FAINT;
  for (const [label, left] of columns) pen.fillText(label, left + 4, height - 5);
  for (const [label, up] of rows) if (up > 20) pen.fillText(label, 4, height - up - 4);
}

function drawView(pen, [x, y], radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  [pen.fillStyle, pen.strokeStyle] = [`${ACCENT}12`, `${ACCENT}99`];
  pen.fill();
  pen.stroke();
}

function drawDots(pen, dots, project) {
  const isSparse = dots.length <= MOST_TRAILS;
  Object.assign(pen, { lineWidth: 2, lineCap: "round", lineJoin: "round" });
  for (const dot of dots) {
    const { spot: [x, y], trail, name, colour, opacity, isChosen } = dot;
    if (isSparse) {
      pen.beginPath();
      for (const at of trail.slice(0, -1)) pen.lineTo(...project(at));
      pen.lineTo(x, y);
      [pen.strokeStyle, pen.globalAlpha] = [colour, 0.35 * opacity];
      pen.stroke();
    }
    [pen.fillStyle, pen.globalAlpha] = [colour, opacity];
    pen.beginPath();
    pen.arc(x, y, isSparse || isChosen ? 4.5 : 2, 0, 2 * Math.PI);
    pen.fill();
    if (name && dots.length <= MOST_NAMES) {
      pen.fillStyle = isChosen ? ACCENT : TEXT;
      dot.label = drawLabel(pen, name, dot.spot);
    }
  }
}

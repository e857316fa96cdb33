// Turns a mouse, a pen or fingers on an element into taps, pans and zooms.

/** @typedef {{x: number, y: number}} Spot In CSS pixels from the element's top left. */
/**
 * @typedef {object} Handlers
 * @property {(spot: Spot, reach: number) => void} tap `reach` is how far off its aim may be.
 * @property {(spot: Spot, reach: number) => void} hover
 * @property {(right: number, down: number) => void} pan
 * @property {(spot: Spot, factor: number) => void} zoom
 */

// In CSS pixels. A press that strays further than `slop` is a drag.
const FINE = { slop: 3, reach: 14 };
const FINGER = { slop: 10, reach: 24 };
// Pixels for each of a wheel event's units: pixels, lines and pages.
const WHEEL_UNITS = [1, 33, 500];

/** @type {(event: PointerEvent) => typeof FINE} */
const precision = ({ pointerType }) => (pointerType === "touch" ? FINGER : FINE);
/** @type {(event: MouseEvent) => Spot} */
const spotOf = ({ offsetX, offsetY }) => ({ x: offsetX, y: offsetY });
/** @type {(a: Spot, b: Spot) => number} */
const between = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/** @type {(element: HTMLElement, handlers: Handlers) => void} */
export function watchGestures(element, { tap, hover, pan, zoom }) {
  /** Where each pressed pointer was when it last moved the map. @type {Map<number, Spot>} */
  const pressed = new Map();
  let isTap = false;

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    isTap = pressed.size === 0;
    pressed.set(event.pointerId, spotOf(event));
    element.setPointerCapture(event.pointerId);
  });

  element.addEventListener("pointermove", (event) => {
    const [from, to] = [pressed.get(event.pointerId), spotOf(event)];
    if (!from) return hover(to, precision(event).reach);
    isTap &&= between(from, to) <= precision(event).slop;
    if (isTap) return;
    pressed.set(event.pointerId, to);
    const other = [...pressed.values()].find((spot) => spot !== to);
    if (!other) return pan(to.x - from.x, to.y - from.y);
    // What was between two fingers stays between them.
    pan((to.x - from.x) / 2, (to.y - from.y) / 2);
    const middle = { x: (to.x + other.x) / 2, y: (to.y + other.y) / 2 };
    zoom(middle, Math.max(between(to, other), 1) / Math.max(between(from, other), 1));
  });

  element.addEventListener("pointerup", (event) => {
    if (pressed.delete(event.pointerId) && isTap) tap(spotOf(event), precision(event).reach);
  });
  element.addEventListener("lostpointercapture", ({ pointerId }) => pressed.delete(pointerId));

  element.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(spotOf(event), Math.exp((-event.deltaY * WHEEL_UNITS[event.deltaMode]) / 500));
  }, { passive: false });
}

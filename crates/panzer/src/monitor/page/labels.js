// The names on the map: where each goes, and whose name or dot is at a spot.

/** @typedef {{left: number, right: number, middle: number}} Label */
/** @typedef {{owner: number | null, spot: [number, number], name?: string, label?: Label}} Dot */

const MAX_LETTERS = 24;
// In CSS pixels.
const GAP = 9;
const HALF_HEIGHT = 8;
const DOT_RADIUS = 6;

const segmenter = new Intl.Segmenter();

/** Cuts between whole letters, and shows that it has. @type {(name: string) => string} */
function shorten(name) {
  if (name.length <= MAX_LETTERS) return name;
  const letters = Array.from(segmenter.segment(name), ({ segment }) => segment);
  return letters.length > MAX_LETTERS ? `${letters.slice(0, MAX_LETTERS - 1).join("")}…` : name;
}

/**
 * Writes a name right of its dot, or left of it if the map's edge would cut it.
 * @type {(pen: CanvasRenderingContext2D, name: string, spot: Dot["spot"]) => Label}
 */
export function drawLabel(pen, name, [x, y]) {
  const text = shorten(name);
  const { width } = pen.measureText(text);
  const left = x + GAP + width <= pen.canvas.clientWidth ? x + GAP : Math.max(x - GAP - width, 0);
  pen.fillText(text, left, y + 4);
  return { left, right: left + width, middle: y };
}

/**
 * The dot that a pointer means: one right under it, or else the one whose name is, or
 * else the nearest within `reach`.
 * @type {(dots: Dot[], spot: {x: number, y: number}, reach: number) => Dot | undefined}
 */
export function dotAt(dots, { x, y }, reach) {
  /** @type {(dot: Dot) => number} */
  const distance = ({ spot, label }) => {
    const toDot = Math.hypot(spot[0] - x, spot[1] - y);
    if (!label || toDot <= DOT_RADIUS) return toDot;
    const [across, down] = [Math.max(label.left - x, 0, x - label.right), Math.abs(label.middle - y)];
    // Of names that overlap, the one whose line is nearer wins.
    if (across === 0 && down <= HALF_HEIGHT) return DOT_RADIUS + down / HALF_HEIGHT;
    return Math.max(Math.min(toDot, Math.hypot(across, down)), DOT_RADIUS + 1);
  };
  let [nearest, least] = [/** @type {Dot | undefined} */ (undefined), reach];
  for (const dot of dots) {
    // Scenery must not get in the way of choosing a player.
    const away = distance(dot) + (dot.owner ? 0 : reach / 2);
    if (away <= least) [nearest, least] = [dot, away];
  }
  return nearest;
}

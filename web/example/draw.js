// The picture, as the LÖVE game draws it.

export const [WIDTH, HEIGHT, RADIUS] = [640, 480, 16];

/**
 * @param {HTMLCanvasElement} canvas
 * @param {import("../dist/panzer.js").Client} client
 * @param {object | undefined} me
 * @param {{x: number, y: number, born: number}[]} ripples
 */
export function draw(canvas, client, me, ripples) {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  /** @type {(how: "fill" | "stroke", colour: string, x: number, y: number, radius: number) => void} */
  const circle = (how, colour, x, y, radius) => {
    pen.fillStyle = pen.strokeStyle = colour;
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen[how]();
  };
  pen.reset();
  pen.scale(canvas.width / WIDTH, canvas.height / HEIGHT);
  pen.fillStyle = "#121721";
  pen.fillRect(0, 0, WIDTH, HEIGHT);
  pen.fillStyle = "#ffffff10";
  for (let at = 40; at < WIDTH; at += 40) {
    pen.fillRect(at, 0, 1, HEIGHT);
    pen.fillRect(0, at, WIDTH, 1);
  }

  for (const { x, y, born } of ripples) {
    const age = (performance.now() - born) / 1000;
    circle("stroke", `rgb(153 217 255 / ${1 - age})`, x, y, RADIUS + 140 * Math.sqrt(age));
  }
  for (const [, coin] of client.entities("coin")) circle("fill", "#ffd94d", coin.x, coin.y, 8);
  // Names stay readable where the picture is shrunk.
  pen.font = `${13 * Math.max(1, WIDTH / canvas.clientWidth, HEIGHT / canvas.clientHeight)}px system-ui, sans-serif`;
  pen.textAlign = "center";
  for (const [, player] of client.entities("player")) {
    const { x, y, vx, vy, name, score } = player;
    // Bots choose no colour.
    const channels = player.colour.some(Boolean) ? player.colour : [170, 180, 195];
    const colour = (/** @type {number} */ opacity) => `rgb(${channels.join(" ")} / ${opacity})`;
    for (let step = 5; step >= 0; step--) circle("fill", colour(step ? 0.12 : 1), x - (vx * step) / 40, y - (vy * step) / 40, RADIUS - step);
    if (player === me) circle("stroke", colour(1), x, y, RADIUS + 4);
    pen.fillStyle = "white";
    const label = `${name}: ${score}`;
    const { width, actualBoundingBoxAscent: height } = pen.measureText(label);
    const isAtTop = y - 28 < height;
    pen.fillText(label, Math.max(width / 2, Math.min(x, WIDTH - width / 2)), isAtTop ? y + 26 + height : y - 28);
  }
}

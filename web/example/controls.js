// The keyboard, and a stick under whichever finger is down.

/** A drag of this many pixels is a full push, and one of under a fifth of that is a tap. */
const REACH = 40;

/** Calls `act` at a tap or Space, and returns a function that gives the push: right, and down. */
export function watchControls(/** @type {HTMLElement} */ pad, /** @type {() => unknown} */ act) {
  /** @type {Set<string>} */
  const keys = new Set();
  /** @type {{id: number, from: number[], push: number[], isTap: boolean} | undefined} */
  let stick;

  addEventListener("keydown", (event) => {
    if (pad.hidden) return;
    keys.add(event.code);
    if (event.code === "Space" && !event.repeat) act();
  });
  addEventListener("keyup", (event) => keys.delete(event.code));
  addEventListener("blur", () => keys.clear());

  pad.addEventListener("pointerdown", ({ pointerId, x, y }) => {
    if (stick) return void act();
    stick = { id: pointerId, from: [x, y], push: [0, 0], isTap: true };
    pad.setPointerCapture(pointerId);
  });
  pad.addEventListener("pointermove", ({ pointerId, x, y }) => {
    if (stick?.id !== pointerId) return;
    const { from } = stick;
    stick.push = [x, y].map((at, axis) => Math.max(-1, Math.min((at - from[axis]) / REACH, 1)));
    stick.isTap &&= Math.hypot(...stick.push) < 0.2;
  });
  pad.addEventListener("lostpointercapture", ({ pointerId }) => {
    if (stick?.id !== pointerId) return;
    if (stick.isTap) act();
    stick = undefined;
  });

  const held = (/** @type {string[]} */ ...codes) => Number(codes.some((code) => keys.has(code)));
  return () => stick?.push ?? [held("ArrowRight", "KeyD") - held("ArrowLeft", "KeyA"), held("ArrowDown", "KeyS") - held("ArrowUp", "KeyW")];
}

// What the replay holds: a few players, each for a while from when it first appears.
/* exported describeReel, cue, advance */
"use strict";

/** @typedef {number[][]} Film Frames, each of which starts with its time. */

/** Never empty, since the replay loops over it. @type {(film: Film) => [start: number, end: number]} */
const spanOf = (film) => [film[0][0], Math.max(film[film.length - 1][0], film[0][0] + 0.1)];

/** @type {(films: Film[], trial: {players: number, duration: number}) => string} */
function describeReel(films, { players, duration }) {
  if (films.length === 0) return "No player was filmed, so there is no replay.";
  const longest = Math.max(...films.map(spanOf).map(([start, end]) => end - start));
  const [filmed, measured] = [longest, duration].map((seconds) => +seconds.toFixed(seconds < 10 ? 1 : 0));
  const count = films.length === 1 ? "1 player" : `${films.length} players`;
  return `The replay holds ${count} of ${players.toLocaleString("en")}, for up to ${filmed} s from when each first appears. `
    + `The table covers all of them, for ${measured.toLocaleString("en")} s.`;
}

/**
 * Fits the slider to a film. A time within the film is kept, to compare players at one instant.
 * @type {(slider: HTMLInputElement, film: Film) => void}
 */
function cue(slider, film) {
  const [time, [start, end]] = [slider.valueAsNumber, film.length > 0 ? spanOf(film) : [0, 0.1]];
  Object.assign(slider, { min: start, max: end, value: start <= time && time <= end ? time : start });
}

/** Moves the slider on, and round again from its end. @type {(slider: HTMLInputElement, seconds: number) => void} */
function advance(slider, seconds) {
  const [start, end] = [Number(slider.min), Number(slider.max)];
  slider.valueAsNumber = start + ((slider.valueAsNumber - start + seconds) % (end - start));
}

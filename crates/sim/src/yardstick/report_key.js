// Says what each method is, and which colour stands for it.
/* exported explainMethods */
"use strict";

/** @type {Record<string, string>} */
const MEANINGS = {
  panzer: "Sends an update when a prediction has gone wrong, and draws each player where it should be now. “Flush 20” is the same, with at most 20 datagrams a second to each player.",
  classic: "The method of the LÖVE und PANZER blog posts. It relays whole structs 20 times a second, adds velocity for the delay, and eases towards the result.",
  interpolated: "Snapshot interpolation. It sends 20 updates a second, and draws each player between two of them, 100 ms behind the newest.",
};

/**
 * Fills the list of methods, and the key of each chart.
 * @template {{name: string}} Method
 * @param {Method[]} methods
 * @param {(method: Method) => string} colour
 */
function explainMethods(methods, colour) {
  /** @type {(tag: string, method: Method) => HTMLElement} */
  const swatch = (tag, method) => {
    const item = Object.assign(document.createElement(tag), { className: "swatch", textContent: method.name });
    item.style.color = colour(method);
    return item;
  };
  for (const method of methods) {
    const meaning = Object.assign(document.createElement("dd"), { textContent: MEANINGS[method.name] });
    document.getElementById("methods")?.append(swatch("dt", method), meaning);
    for (const key of document.querySelectorAll(".key")) key.append(swatch("li", method));
  }
}

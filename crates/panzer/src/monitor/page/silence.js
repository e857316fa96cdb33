// Clients that have stopped sending. They stay until the server's timeout, and their last round
// trip and loss would pass for those of a healthy link.

/** @typedef {{silence: number, rtt: number, loss: number}} Client */

// A client that is running sends at least five times a second.
const SILENT_SECONDS = 1;

/** @type {(client: Client) => boolean} */
export const isSilent = ({ silence }) => silence >= SILENT_SECONDS;

/** @type {(client: Client) => string} */
export const describeSilence = ({ silence }) => `silent ${Math.floor(silence)} s`;

/** Makes a silent client sort as worse than any other. @type {(client: Client) => Client} */
export const ranked = (client) => (isSilent(client) ? { ...client, rtt: Infinity, loss: Infinity } : client);

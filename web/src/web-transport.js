// One WebTransport session: datagrams, and one stream on which each packet follows its length.

/** Chromium keeps only one for a page that is busy, unless it is told otherwise. */
const MAX_WAITING_DATAGRAMS = 1024;

/** @typedef {{url: string, hashes: Uint8Array<ArrayBuffer>[]}} Address */

/** @import { Session } from "./route.js" */

/** @implements {Session} */
export class WebTransportSession {
  protocol = "WebTransport";
  #transport;
  #stream;
  #writers;

  /** It gives up at the `signal`. @param {Address} address @param {string} path @param {AbortSignal} signal */
  static async open({ url, hashes }, path, signal) {
    const serverCertificateHashes = hashes.map((value) => ({ algorithm: "sha-256", value }));
    const transport = new WebTransport(url + path, hashes.length > 0 ? { serverCertificateHashes } : {});
    transport.closed.catch(() => {});
    const stream = transport.ready.then(() => transport.createBidirectionalStream());
    const abandoned = new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    try {
      return new WebTransportSession(transport, await Promise.race([stream, abandoned]));
    } catch (error) {
      transport.close();
      throw error;
    }
  }

  /** @param {WebTransport} transport @param {WebTransportBidirectionalStream} stream */
  constructor(transport, stream) {
    // The standard has renamed these, and browsers differ in which names they have.
    const datagrams = /** @type {any} */ (transport.datagrams);
    datagrams.incomingHighWaterMark = datagrams.incomingMaxBufferedDatagrams = MAX_WAITING_DATAGRAMS;
    /** @type {WritableStream} */
    const writable = datagrams.createWritable?.() ?? datagrams.writable;
    this.#transport = transport;
    this.#stream = stream;
    this.#writers = { reliable: stream.writable.getWriter(), unreliable: writable.getWriter() };
  }

  /** What cannot be sent is lost with the session, whose end the readers see. @param {Uint8Array} packet @param {boolean} isReliable */
  send(packet, isReliable) {
    const { reliable, unreliable } = this.#writers;
    if (isReliable) reliable.write(Uint8Array.of(packet.length, packet.length >> 8, ...packet)).catch(() => {});
    else unreliable.write(packet).catch(() => {});
  }

  /** @returns {AsyncGenerator<Uint8Array>} */
  async *reliable() {
    let rest = new Uint8Array();
    for await (const chunk of chunks(this.#stream.readable)) {
      const joined = new Uint8Array(rest.length + chunk.length);
      joined.set(rest);
      joined.set(chunk, rest.length);
      for (rest = joined; rest.length >= 2; ) {
        const end = 2 + rest[0] + (rest[1] << 8);
        if (rest.length < end) break;
        yield rest.subarray(2, end);
        rest = rest.subarray(end);
      }
    }
  }

  /** @type {Session["listen"]} */
  async listen(receive) {
    (async () => {
      for await (const packet of chunks(this.#transport.datagrams.readable)) receive(packet, false);
    })();
    for await (const packet of this.reliable()) receive(packet, true);
  }

  /** The server takes this for the player's leaving, unless the player has come back by another session. */
  close() {
    this.#transport.close();
  }
}

/** It ends with the stream, however that ends. @param {ReadableStream<Uint8Array>} stream */
async function* chunks(stream) {
  const reader = stream.getReader();
  for (let chunk; (chunk = (await reader.read().catch(() => undefined))?.value); ) yield chunk;
}

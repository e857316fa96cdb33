// One WebSocket. Each packet is a message, after a byte that says whether it is reliable.

/** @import { Session } from "./route.js" */

/** With more than this unsent, state is dropped, since a later packet will have newer state. */
const MAX_UNSENT_BYTES = 4096;

/** @implements {Session} */
export class WebSocketSession {
  protocol = "WebSocket";
  #socket;
  #closed;

  /** It gives up at the `signal`. @param {string} url @param {AbortSignal} signal @returns {Promise<WebSocketSession>} */
  static open(url, signal) {
    return new Promise((resolve, reject) => {
      const socket = new WebSocket(url);
      const abandon = () => (socket.close(), reject(signal.reason));
      signal.addEventListener("abort", abandon);
      socket.onerror = reject;
      socket.onopen = () => {
        signal.removeEventListener("abort", abandon);
        resolve(new WebSocketSession(socket));
      };
    });
  }

  /** @param {WebSocket} socket */
  constructor(socket) {
    socket.binaryType = "arraybuffer";
    this.#socket = socket;
    this.#closed = new Promise((resolve) => (socket.onclose = () => resolve(undefined)));
  }

  /** @type {Session["send"]} */
  send(packet, isReliable) {
    if (this.#socket.readyState !== WebSocket.OPEN || (!isReliable && this.#socket.bufferedAmount > MAX_UNSENT_BYTES)) return;
    const message = new Uint8Array(1 + packet.length);
    message[0] = Number(isReliable);
    message.set(packet, 1);
    this.#socket.send(message);
  }

  /** @type {Session["listen"]} */
  listen(receive) {
    this.#socket.onmessage = ({ data }) => {
      const message = new Uint8Array(data);
      receive(message.subarray(1), message[0] === 1);
    };
    return this.#closed;
  }

  close() {
    this.#socket.close();
  }
}

// Which room and client the reader is watching. It lives in the URL, so that it survives a reload
// and can be shared, and nothing that happens on the server moves it to another room.

/**
 * @typedef {object} Scene
 * @property {string} room
 * @property {[name: string, clients: number | string][]} rooms
 * @property {{time: number}} totals
 * @property {unknown[]} entities
 * @property {{id: number, player: string}[]} clients
 * @property {{client: number} | null} view
 * @property {boolean} is_truncated
 */
/** @typedef {{text: string, action?: string}} Notice `action` labels a button that chooses the room afresh. */

export const choice = () => new URLSearchParams(location.hash.slice(1));

/** @type {(parameters: Record<string, string>) => void} */
export function choose(parameters) {
  history.replaceState(null, "", `#${new URLSearchParams(parameters)}`);
}

export class Watch {
  #room = "";
  /** A room is "replaced" once a new one of its name is shown. @type {"awaited" | "open" | "closed" | "replaced"} */
  #state = "awaited";
  #serverTime = 0;
  /** The chosen client, as last seen. @type {Scene["clients"][number] | undefined} */
  #client;

  /** Watches whichever room has this name now, or next has. @param {string} room */
  chooseRoom(room) {
    [this.#room, this.#state] = [room, "awaited"];
    choose({ room });
  }

  /**
   * What to show of a scene, and what to tell the reader about their choice.
   * @param {Scene} scene
   * @returns {{scene: Scene, notice?: Notice}}
   */
  follow(scene) {
    const { room, rooms, totals } = scene;
    const hasRestarted = totals.time < this.#serverTime;
    this.#serverTime = totals.time;
    if (!room) return { scene };
    if (hasRestarted) {
      // Its ids start again, so the chosen one is now someone else's.
      this.chooseRoom(room);
      return this.follow({ ...scene, view: null });
    }
    if (!choice().get("room")) choose({ ...Object.fromEntries(choice()), room });
    if (room !== this.#room) [this.#room, this.#state] = [room, "awaited"];

    if (!rooms.some(([name]) => name === room)) {
      if (this.#state === "awaited") return emptied(scene, "not open", { text: `Room “${room}” is not open.` });
      this.#state = "closed";
      return emptied(scene, "closed", { text: `Room “${room}” has closed.` });
    }
    if (this.#state === "awaited") this.#state = "open";
    // With no other room to watch, this is most likely one game being started again and again.
    if (this.#state === "closed" && rooms.length === 1) {
      this.chooseRoom(room);
      this.#state = "replaced";
    }
    if (this.#state === "closed") {
      return emptied(scene, "closed", { text: `Room “${room}” has closed. A new room has its name.`, action: "Show it" });
    }
    if (this.#state === "replaced" && !choice().has("client")) {
      return { scene, notice: { text: `This is a new room “${room}”. The last one closed.`, action: "OK" } };
    }
    this.#state = "open";
    return { scene, notice: this.#followClient(scene) };
  }

  /** @type {(scene: Scene) => Notice | undefined} */
  #followClient({ clients, view }) {
    const id = choice().get("client");
    if (view) this.#client = clients.find((client) => client.id === view.client);
    if (view || !id) return undefined;
    const last = this.#client;
    const text = String(last?.id) === id ? `${last?.player || `Client ${id}`} has left.` : `Client ${id} is not in this room.`;
    return { text, action: "OK" };
  }
}

/**
 * The room stays at the top of the list, with `status` in place of its number of clients.
 * @type {(scene: Scene, status: string, notice: Notice) => {scene: Scene, notice: Notice}}
 */
function emptied(scene, status, notice) {
  const nothing = { entities: [], clients: [], view: null, is_truncated: false };
  return { scene: { ...scene, ...nothing, rooms: [[scene.room, status], ...scene.rooms] }, notice };
}

// The fields and the owner of one entity. It asks for them only while it is open.

/** @typedef {{id: number, kind: string, owner: number | null}} Heading */
/**
 * @typedef {object} Inspection
 * @property {Heading[]} choices
 * @property {Heading | null} chosen
 * @property {[path: string, value: string | null][]} fields A value of null is a secret.
 * @property {boolean} is_truncated
 */

/** @typedef {{room: string, totals: {time: number}, view: {client: number} | null, entities: {id: number, owner: number | null}[]}} Scene */

const TIMEOUT_MS = 10_000;

/** @type {(heading: Heading) => string} */
const nameOf = ({ id, kind, owner }) => `${kind} ${id}, ${owner === null ? "the server’s" : `client ${owner}’s`}`;

/** Text that has not changed is left alone, so that it can be selected. @type {(node: Element, text: string) => void} */
function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export class Inspector {
  #panel;
  #select;
  #list;
  /** What is chosen, with the room and the server's time at which that was last true. It outlasts a reload. */
  #choice = { id: "", client: 0, room: "", time: 0, isOpen: false, ...JSON.parse(sessionStorage.inspector ?? "{}") };
  #isAsking = false;

  /** @param {HTMLDetailsElement} panel */
  constructor(panel) {
    this.#panel = panel;
    this.#select = /** @type {HTMLSelectElement} */ (panel.querySelector("select"));
    this.#list = /** @type {HTMLElement} */ (panel.querySelector("ul"));
    panel.open = this.#choice.isOpen;
    addEventListener("pagehide", () => (sessionStorage.inspector = JSON.stringify({ ...this.#choice, isOpen: panel.open })));
    this.#select.addEventListener("change", () => this.choose(this.#select.value));
  }

  /** @param {number | string | undefined} id */
  choose(id) {
    if (id !== undefined) this.#choice.id = String(id);
  }

  /** The entity to mark on the map. */
  get shownId() {
    return this.#panel.open && this.#choice.id ? Number(this.#choice.id) : undefined;
  }

  /** Call it with each scene. @param {Scene} scene */
  async refresh(scene) {
    const { room } = scene;
    this.#follow(scene);
    if (!this.#panel.open || this.#isAsking) return;
    this.#isAsking = true;
    const [asked, signal] = [this.#choice.id, AbortSignal.timeout(TIMEOUT_MS)];
    const inspection = await fetch(`internal/entity?${new URLSearchParams({ room, entity: asked })}`, { signal })
      .then((response) => response.json())
      .catch(() => null);
    this.#isAsking = false;
    if (inspection && asked === this.#choice.id) this.#show(inspection);
  }

  /** Ids start again with a new server. A client that has just been chosen has an entity of its own shown. @param {Scene} scene */
  #follow({ room, totals, view, entities }) {
    const [choice, client] = [this.#choice, view?.client ?? 0];
    if (room !== choice.room || totals.time < choice.time) choice.id = "";
    const owned = client === choice.client ? [] : entities.filter(({ owner }) => owner === client);
    if (!owned.some(({ id }) => String(id) === choice.id)) this.choose(owned[0]?.id);
    Object.assign(choice, { room, client, time: totals.time });
  }

  /** @param {Inspection} inspection */
  #show({ choices, chosen, fields, is_truncated }) {
    const { id } = this.#choice;
    // They keep their order, so that the arrow keys walk through them.
    const options = choices.map((it) => [String(it.id), nameOf(it)]).sort(([a], [b]) => Number(a) - Number(b));
    if (!options.some(([value]) => value === id)) options.unshift([id, chosen ? nameOf(chosen) : id ? `Entity ${id} has gone` : "Choose here, or on the map"]);
    // Options are changed in place, since replacing them would close an open list.
    if (this.#select.length !== options.length) this.#select.length = options.length;
    options.forEach(([value, text], index) => {
      this.#select.options[index].value = value;
      write(this.#select.options[index], text);
    });
    if (this.#select.value !== id) this.#select.value = id;

    const rows = [...fields, ...(is_truncated ? [["…", "and more"]] : [])];
    while (this.#list.children.length > rows.length) this.#list.lastElementChild?.remove();
    rows.forEach(([path, value], index) => {
      const row = this.#list.children[index] ?? this.#list.appendChild(document.createElement("li"));
      if (!row.firstChild) row.append(document.createElement("span"), document.createElement("span"));
      write(row.children[0], path ?? "");
      write(row.children[1], value ?? "owner only");
      row.classList.toggle("secret", value === null);
    });
  }
}

// The fields and the owner of one entity. It asks for them only while it is open.

/** @typedef {{id: number, kind: string, owner: number | null}} Heading */
/**
 * @typedef {object} Inspection
 * @property {Heading[]} choices
 * @property {Heading | null} chosen
 * @property {[path: string, value: string | null][]} fields A value of null is a secret.
 * @property {boolean} is_truncated
 */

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
  #room = "";
  #id = "";
  #isAsking = false;

  /** @param {HTMLDetailsElement} panel */
  constructor(panel) {
    this.#panel = panel;
    this.#select = /** @type {HTMLSelectElement} */ (panel.querySelector("select"));
    this.#list = /** @type {HTMLElement} */ (panel.querySelector("ul"));
    this.#select.addEventListener("change", () => this.choose(this.#select.value));
  }

  /** @param {number | string | undefined} id */
  choose(id) {
    this.#id = id === undefined ? this.#id : String(id);
  }

  /** Call it with each scene. @param {string} room */
  async refresh(room) {
    if (room !== this.#room) [this.#room, this.#id] = [room, ""];
    if (!this.#panel.open || this.#isAsking) return;
    this.#isAsking = true;
    const [asked, signal] = [this.#id, AbortSignal.timeout(TIMEOUT_MS)];
    const inspection = await fetch(`internal/entity?${new URLSearchParams({ room, entity: asked })}`, { signal })
      .then((response) => response.json())
      .catch(() => null);
    this.#isAsking = false;
    if (inspection && asked === this.#id) this.#show(inspection);
  }

  /** @param {Inspection} inspection */
  #show({ choices, chosen, fields, is_truncated }) {
    const first = chosen ? nameOf(chosen) : this.#id ? `Entity ${this.#id} has gone` : "Choose here, or on the map";
    const others = choices.filter(({ id }) => id !== chosen?.id).map((it) => [String(it.id), nameOf(it)]);
    // Options are changed in place, since replacing them would close an open list.
    if (this.#select.length !== others.length + 1) this.#select.length = others.length + 1;
    [[this.#id, first], ...others].forEach(([value, text], index) => {
      this.#select.options[index].value = value;
      write(this.#select.options[index], text);
    });
    if (this.#select.selectedIndex !== 0) this.#select.selectedIndex = 0;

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

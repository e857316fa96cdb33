// The table of clients. Only the rows on screen exist, so thousands cost no more than thirty.

import { describeSilence, isSilent, ranked } from "./silence.js";
import { bytesPerSecond, milliseconds, percent, whole } from "./units.js";

const ROW_HEIGHT = 28;

// `poor` is the value from which a cell is marked.
const COLUMNS = [
  { key: "id", text: String, hint: "The client's id, as in the log" },
  { key: "player", text: String, hint: "From its token, or from its entity's name field" },
  { key: "rtt", text: milliseconds, poor: 0.2, hint: "Round-trip time" },
  { key: "loss", text: (loss) => percent(loss, 1), poor: 0.05, hint: "Packets from it that were lost" },
  { key: "down", text: bytesPerSecond, hint: "Traffic to it, with headers" },
  { key: "up", text: bytesPerSecond, hint: "Traffic from it, with headers" },
  { key: "pressure", text: percent, poor: 0.5, hint: "Packets to it that ran out of budget" },
];

const collator = new Intl.Collator(undefined, { numeric: true });

export class ClientTable {
  #scroller;
  #table;
  #filter;
  #count;
  #clients = [];
  #listed = [];
  #chosen;
  #isPointedAt = false;
  #order = { key: "id", sign: 1 };

  constructor(scroller, filter, count, onChoose) {
    this.#scroller = scroller;
    this.#table = scroller.querySelector("table");
    this.#filter = filter;
    this.#count = count;
    this.#table.tHead.rows[0].append(...COLUMNS.map((column) => this.#heading(column)));

    const chooseRow = ({ target }) => onChoose(target.closest("tr").dataset.id);
    this.#table.tBodies[0].addEventListener("click", chooseRow);
    this.#table.tBodies[0].addEventListener("keydown", (event) => event.key === "Enter" && chooseRow(event));
    this.#table.tBodies[0].addEventListener("pointerenter", () => (this.#isPointedAt = true));
    this.#table.tBodies[0].addEventListener("pointerleave", () => (this.#isPointedAt = false));
    scroller.addEventListener("scroll", () => this.#draw());
    filter.addEventListener("input", () => this.#listFromTop());
  }

  show(clients, chosen) {
    const isNewChoice = chosen !== this.#chosen;
    [this.#clients, this.#chosen] = [clients.map(ranked), chosen];
    this.#list(this.#isPointedAt);
    if (isNewChoice) this.#scrollToChosen();
  }

  #heading({ key, hint }) {
    const heading = Object.assign(document.createElement("th"), { className: key, title: hint });
    const button = heading.appendChild(document.createElement("button"));
    button.textContent = key;
    button.addEventListener("click", () => {
      // Figures start with the largest, which is what one looks for.
      const firstSign = key === "id" || key === "player" ? 1 : -1;
      this.#order = { key, sign: key === this.#order.key ? -this.#order.sign : firstSign };
      for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", this.#order.sign > 0 ? "ascending" : "descending");
      this.#listFromTop();
    });
    return heading;
  }

  #listFromTop() {
    this.#scroller.scrollTop = 0;
    this.#list();
  }

  #list(holdsStill = false) {
    const wanted = this.#filter.value.trim().toLowerCase();
    const matches = ({ id, player }) => String(id) === wanted || player.toLowerCase().includes(wanted);
    const { key, sign } = this.#order;
    const compare = key === "player" ? collator.compare : (a, b) => a - b;
    // Rows hold still under the pointer, or they could not be clicked.
    const held = new Map(holdsStill ? this.#listed.map(({ id }, place) => [id, place]) : []);
    const place = ({ id }) => held.get(id) ?? held.size;
    this.#listed = this.#clients.filter(matches);
    this.#listed.sort((a, b) => place(a) - place(b) || sign * compare(a[key], b[key]) || a.id - b.id);
    this.#count.textContent = `${whole(this.#listed.length)} of ${whole(this.#clients.length)} in this room`;
    this.#draw();
  }

  #scrollToChosen() {
    const top = this.#listed.findIndex(({ id }) => id === this.#chosen) * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.#scroller;
    if (top >= 0 && (top < scrollTop || top + 2 * ROW_HEIGHT > scrollTop + clientHeight)) {
      this.#scroller.scrollTop = top - clientHeight / 2;
    }
  }

  // The first and last rows are empty, and as tall as all the rows that they stand for.
  #draw() {
    const [body, listed] = [this.#table.tBodies[0], this.#listed];
    const count = Math.min(listed.length, Math.ceil(this.#scroller.clientHeight / ROW_HEIGHT) + 1);
    const first = Math.min(Math.floor(Math.max(0, this.#scroller.scrollTop) / ROW_HEIGHT), listed.length - count);
    while (body.rows.length < 2) body.insertRow();
    while (body.rows.length < count + 2) addRow(body);
    while (body.rows.length > count + 2) body.deleteRow(1);
    body.firstChild.style.height = `${first * ROW_HEIGHT}px`;
    body.lastChild.style.height = `${(listed.length - first - count) * ROW_HEIGHT}px`;
    listed.slice(first, first + count).forEach((client, index) => {
      fillRow(body.rows[index + 1], client, client.id === this.#chosen);
    });
  }
}

function addRow(body) {
  const row = body.insertRow(1);
  row.tabIndex = 0;
  for (const { key } of COLUMNS) row.insertCell().className = key;
}

function fillRow(row, client, isChosen) {
  row.dataset.id = client.id;
  row.classList.toggle("chosen", isChosen);
  row.querySelector(".player").title = client.player;
  row.querySelector(".rtt").colSpan = isSilent(client) ? 2 : 1;
  row.querySelector(".loss").hidden = isSilent(client);
  COLUMNS.forEach(({ key, text, poor = Infinity }, index) => {
    const [cell, shown] = [row.cells[index], client[key] === Infinity ? describeSilence(client) : text(client[key])];
    if (cell.textContent !== shown) cell.textContent = shown;
    cell.classList.toggle("poor", client[key] >= poor && key !== "player");
  });
}

// The grid of cards, for playing and for the replay.

import { element } from "./dom.js";
import { text } from "./language.js";
import { fit, write } from "./lettering.js";

// The same on every screen, so that a card's place keeps its name.
const COLUMNS = 4;
// A miss need not be waited out: either of its cards can begin the next move.
const TURNABLE = ["down", "miss"];

/** "B3": the column's letter and the row's number. */
export function placeName(position) {
  return `${"ABCD"[position % COLUMNS]}${Math.floor(position / COLUMNS) + 1}`;
}

/** The position that a key leads to, or undefined. */
function destination({ key, ctrlKey }, at, count) {
  const rowStart = at - (at % COLUMNS);
  return {
    ArrowLeft: Math.max(at - 1, rowStart),
    ArrowRight: Math.min(at + 1, rowStart + COLUMNS - 1),
    ArrowUp: at >= COLUMNS ? at - COLUMNS : at,
    ArrowDown: at + COLUMNS < count ? at + COLUMNS : at,
    Home: ctrlKey ? 0 : rowStart,
    End: ctrlKey ? count - 1 : rowStart + COLUMNS - 1,
  }[key];
}

export class Board {
  #cards;
  #playable;

  /** Without `onChoose` the board is a picture, which the text beside it must describe. */
  constructor(count, language, onChoose = null) {
    this.#playable = onChoose !== null;
    this.#cards = Array.from({ length: count }, (_, position) =>
      element(
        this.#playable ? "button.card" : "div.card",
        element("span.back", element("span.place", placeName(position))),
        element(
          "span.front",
          element("span.place", placeName(position)),
          " ",
          element("span.room", element("span.word", { lang: language ?? "", dir: "auto" })),
        ),
      ),
    );
    const rows = Array.from({ length: count / COLUMNS }, (_, row) =>
      element(
        "div",
        { role: "row" },
        this.#cards
          .slice(row * COLUMNS, (row + 1) * COLUMNS)
          .map((card) => element("div", { role: "gridcell" }, card)),
      ),
    );
    const meaning = this.#playable ? { "aria-label": text.board } : { "aria-hidden": "true" };
    this.node = element(
      "div.board",
      { role: "grid", vars: { rows: rows.length }, ...meaning },
      rows,
    );
    this.#cards.forEach((_, position) => this.set(position, "down"));
    const refit = () => this.node.querySelectorAll(".word").forEach(fit);
    new ResizeObserver(refit).observe(this.node);
    document.fonts.load("600 1em Fraunces").then(refit, () => {});
    if (onChoose) this.#listen(onChoose);
  }

  /** `state` is down, up, miss, player or computer (who took it), or seen (in the replay). */
  set(position, state, face = "") {
    const card = this.#cards[position];
    card.dataset.state = state;
    write(card.querySelector(".word"), face);
    if (!this.#playable) return;
    card.setAttribute("aria-label", text.card[state](placeName(position), face));
    // Not `disabled`: the arrow keys must still pass over it, and focus must stay where it is.
    card.setAttribute("aria-disabled", !TURNABLE.includes(state));
  }

  /** Point at some cards, as `{position: kind}`, and at no others. */
  mark(marks) {
    this.#cards.forEach((card, position) => (card.dataset.mark = marks[position] ?? ""));
  }

  #listen(onChoose) {
    // The board is one stop for Tab, at the card that last had focus.
    const rove = (to) => this.#cards.forEach((card, at) => (card.tabIndex = at === to ? 0 : -1));
    rove(0);
    this.#cards[0].dataset.start = "";
    this.#cards.forEach((card, position) => {
      card.addEventListener("focus", () => rove(position));
      card.addEventListener("click", ({ detail: clicks }) => {
        const { state } = card.dataset;
        if (TURNABLE.includes(state) && !(state === "miss" && clicks > 1)) onChoose(position);
      });
      card.addEventListener("keydown", (event) => {
        // Neither a held Enter nor a double click means to turn a card twice.
        if (event.repeat && event.key === "Enter") event.preventDefault();
        const to = destination(event, position, this.#cards.length);
        if (to === undefined || event.altKey || event.metaKey) return;
        event.preventDefault();
        this.#cards[to].focus();
      });
    });
  }
}

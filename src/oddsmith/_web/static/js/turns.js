// Sends the player's flips one at a time, and shows what comes back at a pace that can be read.
//
// The server counts a card as seen once it is turned. So no flip is sent while an earlier one is
// still to be shown, and one whose showing was cut short is shown again when the game next opens.

import * as api from "./api.js";
import * as bookmarks from "./bookmarks.js";
import { clearProblem, persist, showProblem, waitFor } from "./notices.js";
import { preferences } from "./preferences.js";

const COMPUTER_PAUSE_MS = 600;
// However soon the next card is chosen, a miss stays for this long.
const GLANCE_MS = 600;
// An answer that takes longer may find the player looking elsewhere.
const LATE_MS = 2000;

export class Turns {
  #game;
  #board;
  #signal;
  #listener;
  /** The position that is being sent, then at most one that waits for it. */
  #chosen = [];
  #showing = false;
  #first = null;
  #missed = [];
  #glance = null;

  /**
   * `listener.rewound(game, flips)` hears that the board shows `game` without its last `flips`,
   * `listener.flipped(flip)` of each card as it is shown, `listener.watching()` of the computer's
   * turn, and `listener.settled(game)` of the server's state once the board shows it.
   */
  constructor(board, signal, listener) {
    this.#board = board;
    this.#signal = signal;
    this.#listener = listener;
  }

  /** Take up a game as `api.game` gave it, with the flips that are still to be shown. */
  async open(game) {
    const bookmark = bookmarks.find(game.id);
    bookmarks.update(game.id, {});
    await this.#catchUp(game.over && !bookmark ? { ...game, shown: [] } : game);
    // A flip from before a reload may be on its way still. Sent again, it counts once.
    const [position, after] = bookmark?.sent ?? [];
    if (after === game.flips) this.choose(position);
  }

  async choose(position) {
    const chosen = this.#chosen;
    if (this.#showing || this.#game.over || chosen.length > 1 || chosen.includes(position)) return;
    chosen.push(position);
    this.#markChosen();
    if (chosen.length > 1) return;
    await this.#glance;
    const since = Date.now();
    while (chosen.length) {
      const goOn = await this.#send(chosen[0], since).catch(showProblem);
      chosen.splice(0, goOn ? 1 : 2);
      this.#markChosen();
    }
  }

  /** Returns whether a waiting flip may follow. After a miss it would hide the cards unread. */
  async #send(position, since) {
    const { id, flips } = this.#game;
    bookmarks.update(id, { sent: [position, flips] });
    let answer;
    try {
      answer = await this.#request(() => api.flip(id, position, flips));
    } catch (error) {
      this.#signal.throwIfAborted();
      bookmarks.update(id, { sent: undefined });
      showProblem(error);
      // Another tab may have moved.
      await this.#catchUp(await this.#request(() => api.game(id, flips)));
      return false;
    }
    bookmarks.update(id, { sent: undefined });
    clearProblem();
    await this.#play(answer.game, answer.shown, Date.now() - since > LATE_MS);
    return !answer.game.over && this.#missed.length === 0 && answer.shown.length === 1;
  }

  #request(request) {
    return waitFor(persist(request, this.#signal), this.#signal);
  }

  async #catchUp({ shown, ...game }) {
    this.#turnBack();
    game.cards.forEach((card, position) => {
      if (!card || shown.some((flip) => flip.position === position)) {
        this.#board.set(position, "down");
        return;
      }
      this.#board.set(position, card.taken_by ?? "up", card.face);
      if (!card.taken_by) this.#first = { position, face: card.face };
    });
    this.#listener.rewound(game, shown);
    await this.#play(game, shown, true);
  }

  /** Show the last `flips` of `game`. If they are `late`, a final miss waits for the player. */
  async #play(game, flips, late) {
    this.#showing = true;
    const missTime = () => Math.max(preferences.delay, late ? LATE_MS : 0);
    for (const [index, flip] of flips.entries()) {
      if (flip.by === "computer") {
        this.#board.mark({});
        this.#listener.watching();
        const second = flip.outcome !== "first";
        if (!second) await inView(missTime(), this.#signal);
        this.#turnBack();
        await inView(Math.max(COMPUTER_PAUSE_MS, second ? preferences.delay / 2 : 0), this.#signal);
      }
      this.#show(flip, game.flips - flips.length + index + 1, game.id);
    }
    this.#showing = false;
    this.#game = game;
    this.#listener.settled(game);
    if (game.over) bookmarks.remove(game.id);
    else if (this.#missed.length) this.#timeMiss(game, missTime(), late);
  }

  /** Show the `count`th flip. A miss is bookmarked only once it has had its time in view. */
  #show(flip, count, id) {
    this.#turnBack();
    if (flip.outcome === "first") {
      this.#first = flip;
      this.#board.set(flip.position, "up", flip.face);
    } else {
      const move = [this.#first, flip];
      const state = flip.outcome === "match" ? flip.by : "miss";
      for (const { position, face } of move) this.#board.set(position, state, face);
      if (state === "miss") this.#missed = move;
    }
    if (!this.#missed.length) bookmarks.update(id, { shown: count });
    this.#listener.flipped(flip);
  }

  async #timeMiss(game, milliseconds, stays) {
    this.#glance = inView(GLANCE_MS, this.#signal);
    await inView(milliseconds, this.#signal);
    if (game !== this.#game) return;
    bookmarks.update(game.id, { shown: game.flips });
    if (!stays) this.#turnBack();
  }

  #turnBack() {
    for (const { position } of this.#missed.splice(0)) this.#board.set(position, "down");
  }

  #markChosen() {
    this.#board.mark(Object.fromEntries(this.#chosen.map((position) => [position, "chosen"])));
  }
}

/**
 * Resolves once the page has been in view for a whole span of time, neither in a hidden tab nor
 * behind a question. It never resolves after `signal` aborts.
 */
function inView(milliseconds, signal) {
  const dialog = document.getElementById("question");
  return new Promise((resolve) => {
    let timer;
    function restart() {
      clearTimeout(timer);
      if (!document.hidden && !dialog.open) timer = setTimeout(finish, milliseconds);
    }
    function finish() {
      observer.disconnect();
      document.removeEventListener("visibilitychange", restart);
      if (!signal.aborted) resolve();
    }
    const observer = new MutationObserver(restart);
    observer.observe(dialog, { attributeFilter: ["open"] });
    document.addEventListener("visibilitychange", restart);
    restart();
  });
}

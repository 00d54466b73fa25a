// The table: the board, the score, the timer and what has just happened.

import * as api from "../api.js";
import { Board, placeName } from "../board.js";
import * as bookmarks from "../bookmarks.js";
import { mode, startGame } from "../dealing.js";
import { element, fill } from "../dom.js";
import { clock, number, small } from "../format.js";
import { text } from "../language.js";
import { announce } from "../notices.js";
import { CHOICES, preferences, remember } from "../preferences.js";
import { Turns } from "../turns.js";

const LAST_PAIR_MS = 900;

export async function gameView(id, signal) {
  const opened = await api.game(id, bookmarks.find(id)?.shown ?? 0);
  const { par, you } = (await api.leaderboards(opened.player, preferences.guest))[opened.level];
  signal.throwIfAborted();
  const aim = [text.parOf(number(par, 1)), you && text.yourBest(you.best)]
    .filter(Boolean)
    .join(" · ");
  const duel = opened.opponent !== null;
  const board = new Board(opened.cards.length, opened.language, (at) => turns.choose(at));
  const scores = scoreboard(opened, signal);
  const status = element("div.status");
  const again = element("button.button.quiet", { onclick: () => startGame(opened) }, text.newGame);
  board.node.setAttribute("aria-describedby", "keys");

  let latest = null;
  const passed = () => latest?.outcome === "pass";
  const turns = new Turns(board, signal, {
    rewound: scores.show,
    flipped(flip) {
      if (flip.by === "player") latest = flip;
      scores.count(flip);
      const word = element("span", { lang: opened.language ?? "" }, flip.face);
      announce(
        text.turned[flip.by](placeName(flip.position)),
        word,
        `. ${text.outcome[flip.outcome]}`,
      );
    },
    watching() {
      board.node.dataset.turn = "computer";
      fill(status, duelTurn(opened, text.computersTurn, passed() && text.youPassedWarning));
    },
    settled(game) {
      const replied = board.node.dataset.turn === "computer";
      board.node.dataset.turn = game.over ? "nobody" : "player";
      scores.show(game);
      status.classList.toggle("over", game.over);
      fill(status, duel ? duelStatus(game, passed()) : soloStatus(game, aim));
      const opening = duel && !game.flips;
      if (opening || replied || (game.over && latest))
        announce([...status.querySelectorAll("p")].map((p) => `${p.textContent} `));
      if (game.over && latest && !duel) {
        const timer = setTimeout(() => location.replace(`#/review/${id}`), LAST_PAIR_MS);
        signal.addEventListener("abort", () => clearTimeout(timer));
      }
    },
  });
  turns.open(opened);

  return element(
    "div.game",
    { "data-opponent": opened.opponent },
    element(
      "header",
      element("p.eyebrow", element("bdi", opened.player || text.guest), " · ", mode(opened)),
      element("h1", text.levels[opened.level]),
    ),
    scores.node,
    board.node,
    status,
    element(
      "footer",
      delayControl(),
      element("div.actions", again, element("a.button.quiet", { href: "#/" }, text.menu)),
      element("p.note", { id: "keys" }, text.keys),
    ),
  );
}

const line = (selector, sentence) => (sentence ? element(selector, sentence) : null);

function soloStatus(game, aim) {
  const review = element("a.button", { href: `#/review/${game.id}` }, text.seeReview);
  if (game.over) return [line("p.headline", text.finished(game.moves)), review];
  return [line("p.headline", game.flips % 2 ? text.secondCard : text.firstCard), line("p.aim", aim)];
}

/** `passed` is whether the player's latest move was a pass. */
function duelStatus(game, passed) {
  const { player, computer } = game.score;
  const why = line("p", game.computer_passed && passReason(game.computer_passed));
  if (!game.over) {
    const headline = passed ? `${text.youPassed} ${text.yourTurn}` : text.yourTurn;
    return [duelTurn(game, headline, why && text.passWarning), why];
  }
  const result = player > computer ? text.youWin : player < computer ? text.youLose : text.draw;
  const byPasses = player + computer < game.pairs;
  return [
    line("p.headline", result(player, computer)),
    line("p", byPasses && text.endedByPasses[why ? "computer" : "player"]),
    why,
  ];
}

/** Where passing counts, either its rule or a warning is always under the headline. */
function duelTurn({ opponent }, headline, warning) {
  const rule = line("p.rule", opponent === "perfect" && text.passRule);
  return [line("p.headline", headline), line("p.warning", warning) ?? rule];
}

function passReason({ pairs_left, known, win_cost, lead_cost }) {
  const cost = win_cost ? text.passWin(small(100 * win_cost)) : text.passLead(small(lead_cost));
  return `${text.passed(pairs_left, known)} ${cost}`;
}

/** The figures above the board. They follow the cards as shown, which lag the server in a duel. */
function scoreboard(opened, signal) {
  const duel = opened.opponent !== null;
  const names = duel ? ["player", "computer", "time"] : ["moves", "pairs", "time"];
  const cells = Object.fromEntries(
    names.map((name) => [name, element("dd", { id: `score-${name}` })]),
  );
  let tally, startedAt;

  function draw() {
    const seconds = startedAt === null ? tally.seconds : (Date.now() - startedAt) / 1000;
    const figures = { ...tally, pairs: `${tally.player}/${opened.pairs}`, time: clock(seconds) };
    for (const name of names) cells[name].textContent = figures[name];
  }

  const ticker = setInterval(draw, 250);
  signal.addEventListener("abort", () => clearInterval(ticker));
  return {
    node: element(
      "dl.scores",
      names.map((name) => element(`div.${name}`, element("dt", text.scores[name]), cells[name])),
    ),
    show(game, unshown = []) {
      tally = { ...game.score, moves: game.moves, seconds: game.seconds };
      for (const { by, outcome } of unshown) if (outcome === "match") tally[by] -= 1;
      startedAt = game.flips && !game.over ? Date.now() - 1000 * game.seconds : null;
      draw();
    },
    count({ by, outcome }) {
      if (outcome === "match") tally[by] += 1;
      draw();
    },
  };
}

function delayControl() {
  const option = (delay) =>
    element(
      "option",
      { value: delay, selected: delay === preferences.delay },
      text.seconds(number(delay / 1000, 1)),
    );
  const onchange = ({ target }) => remember({ delay: Number(target.value) });
  return element(
    "div.delay",
    element("label", { for: "delay" }, text.delay),
    element("select", { id: "delay", onchange }, CHOICES.delay.map(option)),
  );
}

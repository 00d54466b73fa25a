// The first view: choose a game, beside the leaderboard of the chosen level.

import * as api from "../api.js";
import { savedGames, startGame, summary } from "../dealing.js";
import { element, fill } from "../dom.js";
import { number } from "../format.js";
import { text } from "../language.js";
import { clearProblem, persist, showProblem } from "../notices.js";
import { CHOICES, preferences, remember } from "../preferences.js";
import { leaderboard } from "./leaderboard.js";
import { tips } from "./tips.js";

const PAIRS = { easy: 6, medium: 8, hard: 10 };
// In UTF-16 units, to keep the cookie small. The server counts letters, and allows fewer.
const MAX_NAME_LENGTH = 96;
// Long enough for a server that is well, so that the form does not move once it is shown.
const FIRST_ANSWER_MS = 500;

/** The form is shown without the server if need be, and the rest follows when it answers. */
export async function homeView(_, signal) {
  let levels = {};
  let asking = new AbortController();
  const saved = element("div.saved");
  const ranking = element("div.ranking");
  const bests = Object.fromEntries(CHOICES.level.map((level) => [level, element("small.best")]));
  const rule = element("p.note", text.passRule);
  const memory = choice("memory", (size) => [
    text.memories[size],
    element("small", text.recalls[size]),
  ]);

  function draw() {
    memory.hidden = preferences.mode !== "duel";
    rule.hidden = memory.hidden || preferences.memory !== "perfect";
    for (const [level, { you, par }] of Object.entries(levels))
      fill(bests[level], you ? text.yourBest(you.best) : text.parOf(number(par, 1)));
    fill(ranking, leaderboard(preferences.level, levels[preferences.level]));
  }

  /** Only the answer for the name as it now stands is shown, and no best is until then. */
  async function loadStandings() {
    asking.abort();
    asking = new AbortController();
    for (const each of Object.values(levels)) {
      each.you = null;
      for (const leader of each.leaders) leader.you = false;
    }
    draw();
    const wanted = AbortSignal.any([signal, asking.signal]);
    const ofPlayer = (player, guest) => persist(() => api.leaderboards(player, guest), wanted);
    levels = await ofPlayer(preferences.player, preferences.guest).catch((error) => {
      if (error.code !== "bad_name") throw error;
      showProblem(error);
      return ofPlayer(null);
    });
    draw();
  }

  async function loadSaved() {
    const games = await persist(savedGames, signal);
    fill(saved, games.filter((game) => game.flips).map(resumeLink));
  }

  function oninput({ target }) {
    remember({ [target.name]: target.value });
    if (target.name !== "player") return draw();
    clearProblem();
    loadStandings().catch(showProblem);
  }

  function onsubmit(event) {
    event.preventDefault();
    const { level, player, mode } = preferences;
    startGame({ level, player, opponent: mode === "duel" ? preferences.memory : null });
  }

  const form = element(
    "form.setup",
    { oninput, onsubmit },
    choice("level", (level) => [
      element("span.dots", { "aria-hidden": "true" }, dots(2 * PAIRS[level])),
      text.levels[level],
      element("small", text.pairs(PAIRS[level])),
      bests[level],
    ]),
    choice("mode", (mode) => text.modes[mode]),
    memory,
    rule,
    element("div.go", nameField(), element("button.button", text.start)),
  );
  await Promise.race([
    Promise.all([loadStandings().catch(showProblem), loadSaved().catch(showProblem)]),
    new Promise((resolve) => setTimeout(resolve, FIRST_ANSWER_MS)),
  ]);
  return element(
    "div.home",
    element(
      "header",
      element("h1", { tabindex: -1, "data-start": true }, text.headline),
      element("p.lede", text.lede),
    ),
    element("div.choices", saved, form),
    ranking,
    tips(),
  );
}

function resumeLink(game) {
  return element(
    "a.resume",
    { href: `#/game/${game.id}` },
    element("strong", text.resume(game.player)),
    element("span", summary(game)),
  );
}

function choice(name, label) {
  const option = (value) =>
    element(
      "label",
      element("input", { type: "radio", name, value, checked: value === preferences[name] }),
      label(value),
    );
  return element(
    `fieldset.${name}`,
    element("legend", text.choose[name]),
    element("div.options", CHOICES[name].map(option)),
  );
}

function nameField() {
  const input = element("input", {
    id: "player",
    name: "player",
    type: "text",
    value: preferences.player,
    placeholder: text.guest,
    maxlength: MAX_NAME_LENGTH,
    autocomplete: "nickname",
    spellcheck: "false",
  });
  return element("div", element("label", { for: "player" }, text.yourName), input);
}

const dots = (count) => Array.from({ length: count }, () => element("i"));

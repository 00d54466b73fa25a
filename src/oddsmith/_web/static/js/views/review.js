// After a solo game: the score as par + luck + mistakes, and the evidence for it.

import * as api from "../api.js";
import { startGame } from "../dealing.js";
import { element, panel } from "../dom.js";
import { chance, clock, number } from "../format.js";
import { text } from "../language.js";
import { preferences } from "../preferences.js";
import { distributionChart, recallChart, recentChart } from "./charts.js";
import { leaderboard } from "./leaderboard.js";
import { replay } from "./replay.js";
import { tips } from "./tips.js";

export async function reviewView(id) {
  const review = await api.review(id);
  const levels = await api.leaderboards(review.player, preferences.guest);
  const { level, moves, player } = review;
  const about = [text.levels[level], element("bdi", player || text.guest), clock(review.seconds)];
  return element(
    "div.review",
    element(
      "header",
      element(
        "p.eyebrow",
        about.map((part, index) => [index > 0 && " · ", part]),
      ),
      element("h1", { tabindex: -1, "data-start": true }, text.finished(moves)),
      element("p.lede", record(review), " ", text.verdict(review.costly_flips)),
      element(
        "div.actions",
        element("button.button", { onclick: () => startGame(review) }, text.playAgain),
        element("a.button.quiet", { href: "#/" }, text.menu),
      ),
    ),
    equation(review),
    element(
      "div.column",
      panel(
        "distribution",
        text.distributionTitle,
        element("p", standing(review)),
        distributionChart(review),
      ),
      panel(
        "recall",
        text.recallTitle,
        element("p", withoutLuck(review), " ", likeness(review)),
        recallChart(review),
      ),
    ),
    element("div.column", panel("replay", text.replayTitle, replay(review))),
    panel("recent", text.recentTitle, element("p", trend(review)), recentChart(review)),
    leaderboard(level, levels[level]),
    tips(),
  );
}

function record({ moves, best_before }) {
  if (best_before === null) return text.firstResult;
  return moves < best_before ? text.newBest(best_before) : text.bestStands(best_before);
}

function equation({ moves, par, mistakes }) {
  // Luck takes up the rounding, so that the figures on the page add up as the true ones do.
  const [parShown, mistakesShown] = [par, mistakes].map((value) => Math.round(100 * value));
  const luckShown = 100 * moves - parShown - mistakesShown;
  const term = (name, sign, value, detail) =>
    element(
      `div.term.${name}`,
      element("dt", text.terms[name]),
      element(
        "dd.figure",
        element("span.sign", sign),
        element("span", { id: `term-${name}` }, value),
      ),
      element("dd.detail", detail),
    );
  const hundredths = (value) => number(Math.abs(value) / 100, 2);
  const luck = luckShown < 0 ? text.lucky : luckShown > 0 ? text.unlucky : text.evenLuck;
  return element(
    "dl.equation",
    term("moves", "", moves, text.yourScore),
    term("par", "=", hundredths(parShown), text.parDetail),
    term("luck", luckShown < 0 ? "−" : "+", hundredths(luckShown), luck),
    term("mistakes", "+", hundredths(mistakesShown), text.mistakesDetail),
  );
}

function standing({ moves, perfect, chance: probability }) {
  const worst = perfect.at(-1).moves;
  return moves >= worst ? text.neverMore(worst) : text.thisGood(moves, chance(probability));
}

const withoutLuck = ({ par, mistakes }) => text.withoutLuck(number(par + mistakes, 1));

function likeness({ recall, recalls }) {
  const average = number(recalls.find(({ size }) => size === recall).average, 1);
  if (recall === null) return text.likePerfect(average);
  return recall === 0 ? text.likeNone(average) : text.likeRecall(recall, average);
}

function trend({ recent }) {
  if (recent.length === 1) return text.onlyGame;
  const mean = recent.reduce((sum, { mistakes }) => sum + mistakes, 0) / recent.length;
  return text.recentMean(number(mean, 1), recent.length);
}

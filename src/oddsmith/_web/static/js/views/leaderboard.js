// One level's best scores, each with the luck that it took and the player's average.

import { element, panel, table } from "../dom.js";
import { chance, number } from "../format.js";
import { text } from "../language.js";

/** `standings` is undefined until the server has answered. */
export function leaderboard(level, standings) {
  const title = `${text.leaderboard}: ${text.levels[level]}`;
  if (!standings) return panel("leaderboard", title, element("p.empty", text.noStandings));
  const { leaders, you, par, no_memory } = standings;
  const entries = you && !leaders.some((entry) => entry.you) ? [...leaders, you] : leaders;
  const fact = (label, value) => element("div", element("dt", label), element("dd", value));
  return panel(
    "leaderboard",
    title,
    element(
      "dl.yardsticks",
      fact(text.perfectAverage, number(par, 2)),
      fact(text.noMemoryAverage, number(no_memory)),
    ),
    entries.length
      ? [table(text.columns, entries.map(row)), element("p.note", text.rarityNote)]
      : element("p.empty", text.noResults),
  );
}

function row({ rank, player, best, chance: probability, average, games, you }) {
  return element(
    "tr",
    { "aria-current": you && "true" },
    element("td.rank", rank),
    element("th", { scope: "row" }, element("bdi", player || text.guest)),
    element("td.best", best),
    element("td", chance(probability)),
    element("td", number(average, 1), element("small", text.games(games))),
  );
}

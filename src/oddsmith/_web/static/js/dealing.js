// Starting a game, from whichever view. A player has one game open, and is asked before it goes.

import * as api from "./api.js";
import * as bookmarks from "./bookmarks.js";
import { text } from "./language.js";
import { ask, showProblem, waitFor } from "./notices.js";
import { preferences } from "./preferences.js";

let dealing = false;

export async function startGame({ level, player, opponent = null }) {
  if (dealing) return;
  dealing = true;
  try {
    const games = await waitFor(savedGames());
    const open = games.find((game) => !game.over && sameName(game.player, player));
    const answer = open?.flips
      ? await ask(text.replace(open.player), summary(open), text.replaceAnswers)
      : "deal";
    if (answer === "resume") location.hash = `#/game/${open.id}`;
    if (answer !== "deal") return;
    const { language, guest } = preferences;
    const game = await waitFor(api.deal({ level, player, opponent, language, guest }));
    if (open) {
      bookmarks.remove(open.id);
      // If this fails, the game idles on the server until its place is needed.
      api.abandon(open.id).catch(() => {});
    }
    location.hash = `#/game/${game.id}`;
  } catch (error) {
    showProblem(error);
  } finally {
    dealing = false;
  }
}

/** The bookmarked games that this server has. The rest may be in another database. */
export async function savedGames() {
  const lookUp = ({ id }) =>
    api.game(id).catch((error) => {
      if (error.code !== "no_such_game") throw error;
    });
  return (await Promise.all(bookmarks.all().map(lookUp))).filter(Boolean);
}

export const mode = ({ opponent }) =>
  opponent ? text.duelWith(text.memories[opponent]) : text.modes.solo;

export function summary(game) {
  const { player, computer } = game.score;
  const progress = game.opponent ? `${player}–${computer}` : text.moves(game.moves);
  return [text.levels[game.level], mode(game), progress].join(" · ");
}

function sameName(kept, typed) {
  const tidied = typed.trim().replace(/\s+/g, " ").normalize();
  return kept.toLowerCase() === tidied.toLowerCase();
}

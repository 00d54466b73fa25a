// Shows the view that the address names. The address holds the game, so a reload resumes it.

import { element, fill } from "./dom.js";
import { text } from "./language.js";
import { drawMasthead } from "./masthead.js";
import { clearProblem, persist, showProblem, waitFor } from "./notices.js";
import { gameView } from "./views/game.js";
import { homeView } from "./views/home.js";
import { reviewView } from "./views/review.js";

const VIEWS = { game: gameView, review: reviewView };
const main = document.getElementById("view");
let showing = new AbortController();

/** A view is `async (id, signal) => element`. The signal tells it to stop its timers. */
async function show({ moveFocus }) {
  showing.abort();
  const { signal } = (showing = new AbortController());
  const [, name, id] = location.hash.match(/^#\/(game|review)\/([\w-]+)$/) ?? [];
  clearProblem();
  document.getElementById("question").close();
  // The view that is leaving has stopped, so it must not look as if it could be played.
  main.inert = true;
  let view;
  try {
    const load = () => (VIEWS[name] ?? homeView)(id, signal);
    view = await waitFor(persist(load, signal), signal);
  } catch (error) {
    if (signal.aborted) return;
    main.inert = false;
    if (["no_such_game", "no_review"].includes(error.code)) {
      history.replaceState(null, "", "#/");
      await show({ moveFocus });
    } else {
      fill(
        main,
        element("button.button", { onclick: () => show({ moveFocus: true }) }, text.retry),
      );
    }
    showProblem(error);
    return;
  }
  main.inert = false;
  fill(main, view);
  if (moveFocus) {
    scrollTo(0, 0);
    main.querySelector("[data-start]")?.focus({ preventScroll: true });
  }
}

drawMasthead(() => show({ moveFocus: false }));
addEventListener("hashchange", () => show({ moveFocus: true }));
show({ moveFocus: location.hash.startsWith("#/game/") });

// Telling the player things: announcements for a screen reader, and notices for everyone.

import { Problem } from "./api.js";
import { element, fill } from "./dom.js";
import { text } from "./language.js";

const KEPT = 8;
const SLOW_MS = 500;
const RETRY_MS = 1000;

const slow = new Set();

/** Each sentence is a new node, so that none cuts off the one before. */
export function announce(...parts) {
  const log = document.getElementById("announcer");
  log.append(element("p", parts));
  if (log.children.length > KEPT) log.firstChild.remove();
}

export function showProblem(error) {
  if (error.name === "AbortError") return;
  if (!(error instanceof Problem)) console.error(error);
  fill(
    document.getElementById("problem"),
    element("p", text.problems[error.code] ?? text.problems.unexpected),
    element("button", { "aria-label": text.dismiss, onclick: clearProblem }, "×"),
  );
}

export function clearProblem() {
  fill(document.getElementById("problem"));
}

/** Await an answer, with a sign of waiting if it is slow and `signal` still wants it. */
export async function waitFor(answer, signal) {
  const draw = () => fill(document.getElementById("waiting"), slow.size > 0 && text.waiting);
  const timer = setTimeout(() => (slow.add(answer), draw()), SLOW_MS);
  const stop = () => (clearTimeout(timer), slow.delete(answer), draw());
  signal?.addEventListener("abort", stop);
  try {
    return await answer;
  } finally {
    signal?.removeEventListener("abort", stop);
    stop();
  }
}

/** Make a request, which must be safe to repeat, until the server answers or `signal` aborts. */
export async function persist(request, signal) {
  for (let failures = 0; ; failures++) {
    const [{ value, reason }] = await Promise.allSettled([request()]);
    signal.throwIfAborted();
    if (reason?.code !== "offline") {
      if (failures) clearProblem();
      if (reason) throw reason;
      return value;
    }
    // Only once, so that it stays away when dismissed.
    if (!failures) showProblem(reason);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    signal.throwIfAborted();
  }
}

/** The key of the answer chosen, or "" for Escape. The first answer has the focus. */
export function ask(question, detail, answers) {
  const button = ([value, label], index) =>
    element(index ? "button.button.quiet" : "button.button", { value }, label);
  const dialog = document.getElementById("question");
  fill(
    dialog,
    element("h2", { id: "question-title" }, question),
    element("p", detail),
    element("form.actions", { method: "dialog" }, Object.entries(answers).map(button)),
  );
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

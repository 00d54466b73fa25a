// Setting a phrase on a card: in whole words, and as large as the card allows.

import { element, fill, setVars } from "./dom.js";

// Smaller letters are hard to read, so past this size they are made narrower instead.
const SMALLEST_PX = 11;
const STEP = 0.93;
// These scripts put no spaces between words, so the browser's own line breaks must serve.
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

/** Write a phrase in a `.word`, whose parent is the room that it has. */
export function write(word, phrase) {
  if (word.textContent === phrase) return;
  const whole = (part) => (UNSPACED.test(part) ? part : element("span.whole", part));
  fill(word, phrase && phrase.split(" ").map((part, index) => [index > 0 && " ", whole(part)]));
  fit(word);
}

/** Needed again whenever the room or the font changes. */
export function fit(word) {
  if (!word.textContent) return;
  const room = word.parentNode;
  const { clientWidth: width, clientHeight: height } = room;
  let size = width && parseFloat(getComputedStyle(room).fontSize);
  for (; size > 1; size *= STEP) {
    const narrowing = Math.min(1, size / SMALLEST_PX);
    setVars(word, { size: `${size / narrowing}px`, narrowing });
    if (word.offsetWidth <= width / narrowing + 1 && word.offsetHeight <= height) return;
  }
}

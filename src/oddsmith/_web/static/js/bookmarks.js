// This browser's unfinished games, latest first, and how far it has shown each.
//
// A bookmark is `{id, shown, sent}`. `shown` counts the flips that have had their time in view.
// `sent` is the `[position, after]` of a flip that has not been answered.

import { preferences, remember, stored } from "./preferences.js";

// Browsers drop a cookie of over 4,096 bytes.
const KEPT = 30;

export const all = () => stored().games ?? preferences.games;
export const find = (id) => all().find((each) => each.id === id);

const others = (id) => all().filter((each) => each.id !== id);

export function update(id, changes) {
  remember({ games: [{ ...find(id), id, ...changes }, ...others(id)].slice(0, KEPT) });
}

export function remove(id) {
  remember({ games: others(id) });
}

// What this browser remembers between visits. None of it is a score.
//
// It is kept in a cookie, because that is still there when the server restarts on another port.
// Local storage, where release 0.1.0 kept it, belongs to one port.

const KEY = "oddsmith.play";
const YEAR_SECONDS = 365 * 24 * 3600;

/** The values that each preference may take. The first is the default. */
export const CHOICES = {
  language: ["en", "ms"],
  theme: [null, "light", "dark"],
  level: ["easy", "medium", "hard"],
  mode: ["solo", "duel"],
  memory: ["small", "medium", "perfect"],
  delay: [800, 1500, 3000, 8000],
};

/** What is stored now, which another tab may have changed. */
export function stored() {
  try {
    const cookie = document.cookie.split("; ").find((each) => each.startsWith(`${KEY}=`));
    if (cookie) return JSON.parse(decodeURIComponent(cookie.slice(KEY.length + 1))) ?? {};
    const { game, ...choices } = JSON.parse(localStorage.getItem(KEY)) ?? {};
    return game ? { ...choices, games: [{ id: game }] } : choices;
  } catch {
    return {};
  }
}

function load() {
  const saved = { language: navigator.language.split("-")[0], ...stored() };
  const chosen = Object.entries(CHOICES).map(([name, values]) => [
    name,
    values.includes(saved[name]) ? saved[name] : values[0],
  ]);
  const guest = saved.guest ?? crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
  return { player: saved.player ?? "", guest, games: [], ...Object.fromEntries(chosen) };
}

export const preferences = load();
remember({ guest: preferences.guest });

/** Where cookies are switched off, the changes last until the page is closed. */
export function remember(changes) {
  Object.assign(preferences, changes);
  const value = encodeURIComponent(JSON.stringify({ ...stored(), ...changes }));
  document.cookie = `${KEY}=${value}; max-age=${YEAR_SECONDS}; samesite=lax`;
}

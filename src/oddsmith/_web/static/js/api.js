// The server's routes.

/** A refusal, or no answer at all. `code` picks the message. */
export class Problem extends Error {
  constructor(code) {
    super(code);
    this.code = code;
  }
}

const TIMEOUT_MS = 10_000;

async function request(method, path, body) {
  let response, answer;
  try {
    response = await fetch(`api/${path}`, {
      method,
      headers: body ? { "Content-Type": "application/json" } : {},
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    answer = response.status === 204 ? null : await response.json();
  } catch (error) {
    throw new Problem(error instanceof SyntaxError ? "unexpected" : "offline");
  }
  if (!response.ok) throw new Problem(answer.error);
  return answer;
}

export const deal = (choices) => request("POST", "games", choices);
/** With `after`, the game's `shown` holds the flips that follow that many. */
export const game = (id, after = null) =>
  request("GET", `games/${id}${after === null ? "" : `?after=${after}`}`);
export const abandon = (id) => request("DELETE", `games/${id}`);
export const flip = (id, position, after) =>
  request("POST", `games/${id}/flips`, { position, after });
export const review = (id) => request("GET", `games/${id}/review`);
export const leaderboards = (player, guest) =>
  request("GET", `leaderboards?${new URLSearchParams(player === null ? {} : { player, guest })}`);

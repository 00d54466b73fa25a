"""A real server on loopback, and players who know only what it has shown them."""

import ssl
import threading
from contextlib import contextmanager

import httpx
import uvicorn

from oddsmith._web.game import PAIRS, Game
from oddsmith._web.server import listen
from oddsmith._web.words import POOLS

# Never used, but httpx would otherwise spend a while loading certificates for each client.
_NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@contextmanager
def serving(app, port=0):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
    with listen("127.0.0.1", port) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


class Visitor(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, trust_env=False, timeout=60, verify=_NO_CERTIFICATES)

    def read(self, path, **params):
        return self.get(f"/api/{path}", params=params).raise_for_status().json()

    def deal(self, level="easy", **choices):
        return self.post("/api/games", json={"level": level, **choices}).raise_for_status().json()

    def flip(self, game_id, position, after):
        body = {"position": position, "after": after}
        return self.post(f"/api/games/{game_id}/flips", json=body)

    def play(self, game_id, positions):
        """Turn these cards, and return the last answer."""
        after = self.read(f"games/{game_id}")["flips"]
        for position in positions:
            answer = self.flip(game_id, position, after).raise_for_status().json()
            after = answer["game"]["flips"]
        return answer

    def finish(self, game):
        """Play out a game with a perfect memory, and return its last state."""
        seen = {}
        while not game["over"]:
            cards = game["cards"]
            left = [at for at, card in enumerate(cards) if not (card and card["taken_by"])]
            up = next((at for at in left if cards[at]), None)
            answer = self.flip(game["id"], best_flip(left, seen, up), game["flips"]).json()
            seen |= {flip["position"]: flip["face"] for flip in answer["shown"]}
            game = answer["game"]
        return game


def best_flip(left, seen, up):
    """Take a known pair, and otherwise turn the first card not yet seen."""
    known = {at: seen[at] for at in left if at in seen}
    paired = [at for at in known if list(known.values()).count(known[at]) == 2]
    wanted = paired if up is None else [at for at in paired if at != up and known[at] == known[up]]
    return (wanted or [at for at in left if at not in known])[0]


def rigged(store, name="rigged", level="easy", player="", opponent=None, touched=0.0):
    """Store a game whose pairs lie side by side: Moon at 0 and 1, Cat at 2 and 3, and so on."""
    board = [word for word in POOLS["en"][: PAIRS[level]] for _ in range(2)]
    store.add(Game(name, level, "en", player, opponent, board, touched))
    return name


def unlucky(store):
    """Store a Hard game that a perfect memory needs 19 moves for, and return its id.

    After the first move, each new card is followed by one whose partner is known.
    """
    faces = [0, 1, *[face for new in range(2, 10) for face in (new, new - 2)], 8, 9]
    store.add(Game("unlucky", "hard", "en", "", None, list(map(str, faces)), 0.0))
    return "unlucky"


def record(store, player, moves, level="easy"):
    """Store a finished game of `moves`, and return its id."""
    games = sum(entry.games for entry in store.standings(level, None, 1000))
    name = rigged(store, f"{level}-{games:03}", level, player)
    with store.changing(name) as game:
        for after, position in enumerate([0, 2] * (moves - game.pairs) + [*range(2 * game.pairs)]):
            game.play(position, after)
    return name

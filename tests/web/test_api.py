"""The routes, through a real server."""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import pairwise

import pytest
from web.players import Visitor, record, rigged, serving, unlucky

from oddsmith._web import game as game_module
from oddsmith._web import store as store_module
from oddsmith._web.app import create_app
from oddsmith._web.game import deal
from oddsmith._web.words import POOLS


def refusal(response):
    return response.status_code, response.json()["error"]


@pytest.mark.parametrize(
    ("level", "pairs", "language"), [("easy", 6, "en"), ("medium", 8, "ms"), ("hard", 10, "en")]
)
def test_a_whole_game_is_counted_and_recorded(visitor, level, pairs, language):
    game = visitor.finish(visitor.deal(level, language=language, player="Aina"))
    faces = Counter(card["face"] for card in game["cards"])
    assert list(faces.values()) == [2] * pairs
    assert set(faces) < set(POOLS[language])
    assert pairs <= game["moves"] == game["flips"] / 2 < 2 * pairs
    boards = visitor.read("leaderboards", player="Aina")
    assert boards.pop(level)["you"]["best"] == game["moves"]
    assert all(board["leaders"] == [] for board in boards.values())
    assert visitor.read(f"games/{game['id']}/review")["mistakes_exact"] == "0"


def test_each_deal_draws_new_words_places_and_id():
    games = [deal("hard", POOLS["en"], "en", "", None) for _ in range(600)]
    assert len({game.id for game in games}) == len({tuple(game.board) for game in games}) == 600
    assert min(len(game.id) for game in games) >= 22  # 128 bits
    assert {game.board[0] for game in games} == set(POOLS["en"])
    assert {game.board.index(game.board[0], 1) for game in games} == set(range(1, 20))


def test_no_face_is_sent_before_its_flip_or_after_it_turns_back(visitor, store):
    def faces(answer):
        return {word for word in POOLS["en"] if f'"{word}"' in json.dumps(answer)}

    assert faces(visitor.deal()) == set()
    game = rigged(store)
    assert faces(visitor.play(game, [0])) == faces(visitor.read(f"games/{game}")) == {"Moon"}
    assert faces(visitor.play(game, [2])) == {"Cat"}
    assert faces(visitor.read(f"games/{game}")) == set()
    assert refusal(visitor.get(f"/api/games/{game}/review")) == (409, "no_review")
    assert refusal(visitor.flip(game, 0, after=0)) == (409, "out_of_step")


def test_a_page_can_catch_up_on_the_latest_move_and_no_earlier_one(visitor, store):
    def shown(game, after):
        return [flip["position"] for flip in visitor.read(f"games/{game}", after=after)["shown"]]

    game = rigged(store)
    assert shown(game, 0) == []
    visitor.play(game, [0, 2, 4, 6])
    assert [shown(game, after) for after in (-9, 0, 2, 3, 4, 9)] == [[4, 6]] * 4 + [[]] * 2
    visitor.play(duel := rigged(store, "duel", opponent="small"), [0, 2])
    assert shown(duel, 1) == store.get(duel).flips
    assert shown(duel, 3) == store.get(duel).flips[2:]


def test_a_repeated_flip_is_answered_again_and_counted_once(visitor, store):
    game = rigged(store)
    for after in range(12):
        first, second = (visitor.flip(game, after, after).json() for _ in range(2))
        assert first["shown"] == second["shown"]
        assert second["game"]["flips"] == after + 1
    assert visitor.read("leaderboards", player="")["easy"]["you"]["games"] == 1


def test_an_illegal_flip_changes_nothing(visitor, store):
    game = rigged(store)
    visitor.play(game, [0, 1, 2])
    before = store.get(game)
    for position in (0, 1, 2, -1, 12, 10**30):
        assert refusal(visitor.flip(game, position, 3)) == (409, "illegal_flip")
    for after in (-1, 2, 4, 10**30):
        assert refusal(visitor.flip(game, 5, after)) == (409, "out_of_step")
    assert store.get(game) == before
    visitor.play(game, range(3, 12))
    assert refusal(visitor.flip(game, 0, 12)) == (409, "game_over")
    assert refusal(visitor.flip("unknown", 0, 0)) == (404, "no_such_game")


def test_of_simultaneous_flips_exactly_one_counts(url, store):
    game = rigged(store)
    with Visitor(url) as visitor, ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(lambda position: visitor.flip(game, position, 0), range(12)))
    statuses = [answer.status_code for answer in answers]
    assert sorted(statuses) == [200] + [409] * 11
    assert store.get(game).flips == [statuses.index(200)]


def test_a_malformed_request_is_refused_with_its_cause(visitor, store):
    game = rigged(store)
    for path, body, cause in [
        ("games", '{"level": "expert"}', "level"),
        ("games", '{"level": "easy", "moves": 6}', "moves"),
        ("games", '{"level": "easy", "opponent": "cheat"}', "opponent"),
        ("games", '{"level": "easy", "player": 7}', "player"),
        ("games", '{"level": "easy", "\\ud800": 7}', "."),
        ("games", '{"level": ', "JSON"),
        ("games", "[]", "body"),
        (f"games/{game}/flips", '{"position": true, "after": 0}', "position"),
        (f"games/{game}/flips", '{"position": NaN, "after": 0}', "position"),
        (f"games/{game}/flips", '{"position": 0}', "after"),
    ]:
        headers = {"Content-Type": "application/json"}
        response = visitor.post(f"/api/{path}", content=body, headers=headers)
        assert refusal(response) == (422, "bad_request")
        assert cause in response.json()["message"]
    assert store.get(game).flips == []


def test_names_stay_text_within_their_limit(visitor):
    for name in ["'); DROP TABLE games; --", "<b>Ali</b>", "李小龍", "x" * 24, "தி" * 24]:
        visitor.finish(visitor.deal(player=name))
        assert visitor.read("leaderboards", player=name)["easy"]["you"]["player"] == name
    assert visitor.deal(player="  Zoe\u0308 \t Tan ")["player"] == "Zoë Tan"
    for name in ["x" * 25, "a\0b", "\x1b[31m", "\ud800", "\u200b \u3164\u2800"]:
        body = json.dumps({"level": "easy", "player": name})
        headers = {"Content-Type": "application/json"}
        assert visitor.post("/api/games", content=body, headers=headers).status_code == 422


def test_results_stored_under_an_invisible_name_can_still_be_read(visitor, store):
    record(store, "\u200b", 8)
    assert visitor.read("leaderboards", player="\u200b")["easy"]["you"]["best"] == 8


def test_a_token_keeps_a_guests_results_apart_and_is_never_sent_back(visitor):
    for choices in [{"guest": "one"}, {"guest": "one"}, {"guest": "two"}, {"player": "GUEST one"}]:
        visitor.finish(visitor.deal(**choices))
    boards = [visitor.read("leaderboards", player="", guest=guest) for guest in ("one", "two", "")]
    assert [(each["easy"]["you"] or {}).get("games") for each in boards] == [2, 1, None]
    assert "two" not in json.dumps(boards)
    latest = visitor.finish(visitor.deal(guest="two"))
    assert len(visitor.read(f"games/{latest['id']}/review")["recent"]) == 2


def test_the_leaderboard_ranks_best_scores_with_their_chance_and_the_average(visitor, store):
    for player, moves in [("Ben", 11), ("Aina", 6), ("aina", 13), ("Ben", 30), ("Chong", 11)]:
        record(store, player, moves)
    board = visitor.read("leaderboards", player="AINA")["easy"]
    keys = ("rank", "player", "best", "average", "games", "chance", "you")
    assert [tuple(entry[key] for key in keys) for entry in board["leaders"]] == [
        (1, "Aina", 6, 9.5, 2, pytest.approx(1 / (11 * 9 * 7 * 5 * 3)), True),
        (2, "Chong", 11, 11, 1, 1, False),
        (2, "Ben", 11, 20.5, 2, 1, False),
    ]
    assert (board["par"], board["no_memory"]) == (pytest.approx(31748 / 3465), 36)


def test_a_player_below_the_first_ten_still_sees_a_personal_best(visitor, store):
    for moves in range(6, 18):
        record(store, f"p{moves}", moves)
    board = visitor.read("leaderboards", player="p17")["easy"]
    assert [entry["best"] for entry in board["leaders"]] == list(range(6, 16))
    assert (board["you"]["rank"], board["you"]["best"]) == (12, 17)
    assert visitor.read("leaderboards")["easy"]["you"] is None


def test_the_review_splits_the_score_and_points_at_each_mistake(visitor, store):
    game = rigged(store)
    visitor.play(game, [0, 2, 1, 4, 0, 1, 3, 2, 5, 4, *range(6, 12)])
    review = visitor.read(f"games/{game}/review")
    par, luck, mistakes = (
        Fraction(review[f"{name}_exact"]) for name in ("par", "luck", "mistakes")
    )
    assert (par, par + luck + mistakes, review["moves"]) == (Fraction(31748, 3465), 8, 8)
    costly = [(at, flip) for at, flip in enumerate(review["flips"]) if flip["kind"]]
    assert [(at, flip["kind"], flip["partner"]) for at, flip in costly] == [
        (3, "missed_for_unseen", 0)
    ]
    assert costly[0][1]["cost"] == review["mistakes"] > 0
    perfect = {row["moves"]: row["probability"] for row in review["perfect"]}
    assert list(perfect) == list(range(6, 12))
    assert perfect[9] == pytest.approx(0.5670, abs=5e-5)
    assert review["chance"] == pytest.approx(perfect[6] + perfect[7] + perfect[8])


def test_the_review_judges_memory_without_the_luck(visitor, store):
    visitor.finish(visitor.read(f"games/{unlucky(store)}"))
    review = visitor.read("games/unlucky/review")
    assert (review["moves"], review["mistakes"], review["recall"]) == (19, 0, None)
    # With 10 pairs the averages run 100, 53.11, 28.49, 22.71, 19.48, 17.70, ... 15.62. These games
    # find every pair by luck, and all but the first of their other moves are mistakes.
    for moves, recall in [(10, None), (12, 5), (14, 4), (23, 2), (60, 1), (140, 0)]:
        review = visitor.read(f"games/{record(store, '', moves, 'hard')}/review")
        assert review["recall"] == recall
    assert review["recalls"][4] == {"size": 4, "average": pytest.approx(19.478030)}


def test_the_review_shows_the_same_players_last_ten_games(visitor, store):
    games = [record(store, "Aina", moves) for moves in range(20, 8, -1)]
    record(store, "Ben", 6)
    record(store, "Aina", 8, "medium")
    latest, first = (visitor.read(f"games/{games[at]}/review") for at in (-1, 0))
    assert [each["moves"] for each in latest["recent"]] == list(range(18, 8, -1))
    # Each extra move turned the same two cards again, and so wasted one whole move.
    lost = [each["mistakes"] for each in latest["recent"]]
    assert [a - b for a, b in pairwise(lost)] == pytest.approx([1] * 9)
    assert (latest["best_before"], first["best_before"], len(first["recent"])) == (10, None, 1)


@pytest.mark.parametrize("memory", ["small", "medium", "perfect"])
def test_a_duel_is_played_out_and_never_ranked(visitor, memory):
    game = visitor.finish(visitor.deal("medium", opponent=memory, player="Aina"))
    assert sum(game["score"].values()) == 8
    assert visitor.read("leaderboards")["medium"]["leaders"] == []
    assert refusal(visitor.get(f"/api/games/{game['id']}/review")) == (409, "no_review")


def test_a_repeated_flip_in_a_duel_gets_the_same_reply(visitor, store):
    game = rigged(store, opponent="small")
    shown = visitor.play(game, [0, 2])["shown"]
    assert [flip["by"] for flip in shown[:3]] == ["player", "computer", "computer"]
    assert visitor.flip(game, 2, 1).json()["shown"] == shown


def test_only_an_unfinished_game_can_be_abandoned(visitor, store):
    unfinished, finished = rigged(store), record(store, "", 6)
    assert visitor.delete(f"/api/games/{unfinished}").status_code == 204
    assert refusal(visitor.get(f"/api/games/{unfinished}")) == (404, "no_such_game")
    assert refusal(visitor.delete(f"/api/games/{finished}")) == (409, "game_over")
    assert visitor.read(f"games/{finished}")["over"]


def test_at_the_limit_only_an_idle_game_gives_up_its_place(visitor, store, monkeypatch):
    monkeypatch.setattr(store_module, "MAX_OPEN_GAMES", 2)
    finished = record(store, "", 6)
    idle = rigged(store, "idle", touched=time.time() - 3700)
    active = rigged(store, "active", touched=time.time() - 3000)
    visitor.deal()
    assert refusal(visitor.post("/api/games", json={"level": "easy"})) == (429, "too_many_games")
    kept = [visitor.get(f"/api/games/{name}").is_success for name in (finished, idle, active)]
    assert kept == [True, False, True]


def test_a_game_cannot_grow_without_end(visitor, store, monkeypatch):
    monkeypatch.setattr(game_module, "MAX_FLIPS", 4)
    game = rigged(store)
    visitor.play(game, [0, 2, 0, 2])
    assert refusal(visitor.flip(game, 0, 4)) == (409, "too_many_flips")


def test_an_oversized_request_is_refused_whether_or_not_it_states_its_length(visitor):
    headers = {"Content-Type": "application/json"}
    fits = b'{"level": "easy"}'.ljust(2048)
    assert visitor.post("/api/games", content=fits, headers=headers).status_code == 201
    for content in (fits + b" ", iter([fits, b" "])):
        response = visitor.post("/api/games", content=content, headers=headers)
        assert refusal(response) == (413, "too_large")


def test_another_origin_is_refused(visitor, url):
    def post(headers):
        return visitor.post("/api/games", json={"level": "easy"}, headers=headers)

    assert post({"Origin": url, "Sec-Fetch-Site": "same-origin"}).status_code == 201
    for origin in ("http://other.example", "null", "http://127.0.0.1:1", f"{url}.other.example"):
        assert refusal(post({"Origin": origin})) == (403, "foreign_origin")
    linked = {"Sec-Fetch-Site": "cross-site"}
    assert refusal(visitor.get("/api/leaderboards", headers=linked)) == (403, "foreign_origin")
    page = visitor.get("/", headers=linked)
    assert page.status_code == 200
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]


def test_a_foreign_host_is_refused_on_loopback_alone(visitor, store):
    for host in ("localhost:8298", "LOCALHOST", "127.0.0.1:8298", "[::1]:8298"):
        assert visitor.get("/", headers={"Host": host}).status_code == 200
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example", "[", ""):
        assert refusal(visitor.get("/", headers={"Host": host})) == (403, "foreign_host")
    with serving(create_app(store, hosts=None)) as url, Visitor(url) as neighbour:
        assert neighbour.get("/", headers={"Host": "study.example"}).status_code == 200


def test_only_the_page_is_served(visitor):
    assert visitor.get("/js/main.js").headers["Content-Type"].startswith("text/javascript")
    for path in ("/%2e%2e/app.py", "/docs", "/openapi.json", "/api/other"):
        assert visitor.get(path).status_code == 404


def test_the_frameworks_own_refusals_have_the_same_shape(visitor):
    assert refusal(visitor.post("/api/other")) == (405, "bad_request")
    headers = {"Content-Type": "application/json"}
    undecodable = visitor.post("/api/games", content=b'{"level": "\xff"}', headers=headers)
    assert refusal(undecodable) == (400, "bad_request")

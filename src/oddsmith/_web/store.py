"""Games and results in the database. Each change is one transaction."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from oddsmith._web import database
from oddsmith._web.game import Game, Level
from oddsmith._web.refusal import IDLE_SECONDS, MAX_OPEN_GAMES, Refusal

# A result is a finished solo game, so the flip that ends a game also records it.
_RESULTS = "games WHERE level = :level AND moves IS NOT NULL AND opponent IS NULL"
_EARLIER = f"FROM {_RESULTS} AND player_key = :key AND (touched, id) < (:touched, :id)"
_STANDINGS = f"""
    WITH players AS (
        SELECT player_key, min(moves) AS best, avg(moves) AS average, count(*) AS games
        FROM {_RESULTS} GROUP BY player_key
    ), placed AS (
        SELECT *, rank() OVER (ORDER BY best) AS rank,
            row_number() OVER (ORDER BY best, average, player_key) AS place
        FROM players
    )
    SELECT rank, best, average, games, player_key = :key AS you,
        (SELECT player FROM {_RESULTS} AND player_key = placed.player_key
            ORDER BY moves, touched LIMIT 1) AS player
    FROM placed WHERE place <= :count OR player_key = :key ORDER BY place
"""
# In capitals, which no case-folded name has.
_GUEST = "GUEST "


class Standing(NamedTuple):
    """A player's results at one level. Equal bests share a rank."""

    rank: int
    best: int
    average: float
    games: int
    you: bool
    player: str


class Store:
    """Safe to share between threads, and the file between processes."""

    def __init__(self, path: Path) -> None:
        self._connection = database.connect(path)
        self._lock = threading.Lock()

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def add(self, game: Game) -> None:
        key = _key(game.player, game.guest)
        with self._transaction("IMMEDIATE") as db:
            (open_games,) = db.execute("SELECT count(*) FROM games WHERE moves IS NULL").fetchone()
            if open_games >= MAX_OPEN_GAMES:
                self._make_room(db, game.touched)
            db.execute(
                "INSERT INTO games (id, level, language, player, player_key, opponent, board,"
                " flips, touched) VALUES (:id, :level, :language, :player, :key, :opponent,"
                " :board, '[]', :touched)",
                vars(game) | {"key": key, "board": json.dumps(game.board)},
            )

    def get(self, game_id: str) -> Game:
        with self._transaction() as db:
            return self._find(db, game_id)

    @contextmanager
    def changing(self, game_id: str) -> Iterator[Game]:
        """Lend out a game that nobody else can change, and save it unless the block fails."""
        with self._transaction("IMMEDIATE") as db:
            game = self._find(db, game_id)
            yield game
            moves = game.moves if game.table.over else None
            db.execute(
                "UPDATE games SET flips = ?, started = ?, touched = ?, moves = ? WHERE id = ?",
                (json.dumps(game.flips), game.started, game.touched, moves, game.id),
            )

    def abandon(self, game_id: str) -> None:
        with self._transaction("IMMEDIATE") as db:
            if self._find(db, game_id).table.over:
                raise Refusal("game_over", "This game is over, and its result is kept.")
            db.execute("DELETE FROM games WHERE id = ?", (game_id,))

    def standings(
        self, level: Level, player: str | None, count: int, guest: str = ""
    ) -> list[Standing]:
        """The first `count` players by fewest moves, and `player` wherever they stand."""
        key = None if player is None else _key(player, guest)
        with self._transaction() as db:
            rows = db.execute(_STANDINGS, {"level": level, "key": key, "count": count})
            return [Standing(*row)._replace(you=bool(row["you"])) for row in rows]

    def results_up_to(self, game: Game, count: int) -> list[Game]:
        """The same player's last `count` results at the same level, ending with `game`."""
        with self._transaction() as db:
            rows = db.execute(
                f"SELECT * {_EARLIER} ORDER BY touched DESC LIMIT :count",
                _earlier_than(game) | {"count": count - 1},
            ).fetchall()
        return [*map(_game, reversed(rows)), game]

    def best_before(self, game: Game) -> int | None:
        """The personal best that `game` had to beat."""
        with self._transaction() as db:
            row = db.execute(f"SELECT min(moves) {_EARLIER}", _earlier_than(game)).fetchone()
        best: int | None = row[0]
        return best

    @contextmanager
    def _transaction(self, mode: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._connection as db:
                db.execute(f"BEGIN {mode}")
                yield db
        except sqlite3.DatabaseError as error:
            raise Refusal(
                "storage_failed", f"The database failed ({error}), so nothing was changed."
            ) from error

    @staticmethod
    def _find(db: sqlite3.Connection, game_id: str) -> Game:
        row = db.execute("SELECT * FROM games WHERE id = ?", (game_id,)).fetchone()
        if row is None:
            raise Refusal("no_such_game", "There is no such game. Start a new one.")
        return _game(row)

    @staticmethod
    def _make_room(db: sqlite3.Connection, now: float) -> None:
        dropped = db.execute(
            "DELETE FROM games WHERE id = (SELECT id FROM games"
            " WHERE moves IS NULL AND touched < ? ORDER BY touched LIMIT 1)",
            (now - IDLE_SECONDS,),
        )
        if not dropped.rowcount:
            raise Refusal(
                "too_many_games",
                f"{MAX_OPEN_GAMES:,} games are open, which is the limit. Try again later.",
            )


def _key(player: str, guest: str) -> str:
    """Whose result a game is. Guests who give no token share the empty key."""
    return player.casefold() or (guest and _GUEST + guest)


def _earlier_than(game: Game) -> dict[str, object]:
    key = _key(game.player, game.guest)
    return {"level": game.level, "key": key, "touched": game.touched, "id": game.id}


def _game(row: sqlite3.Row) -> Game:
    plain = ("id", "level", "language", "player", "opponent", "started", "touched")
    return Game(
        board=json.loads(row["board"]),
        flips=json.loads(row["flips"]),
        guest="" if row["player"] else row["player_key"].removeprefix(_GUEST),
        **{column: row[column] for column in plain},
    )

"""The routes."""

import mimetypes
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, StringConstraints
from starlette.exceptions import HTTPException

from oddsmith._web import answers
from oddsmith._web.answers import Json
from oddsmith._web.game import PAIRS, Level, deal, player_name
from oddsmith._web.guard import Guard
from oddsmith._web.opponent import Memory, solutions
from oddsmith._web.refusal import Refusal
from oddsmith._web.store import Store
from oddsmith._web.words import POOLS, Language
from oddsmith._web.yardsticks import yardsticks

_Guest = Annotated[str, StringConstraints(pattern=r"^[0-9A-Za-z]{0,32}$")]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _NewGame(_Body):
    level: Level
    language: Language = "en"
    player: str = ""
    guest: _Guest = ""
    opponent: Memory | None = None


class _NewFlip(_Body):
    position: int
    after: int


def create_app(
    store: Store,
    *,
    words: Sequence[str] | None = None,
    hosts: frozenset[str] | None = frozenset({"localhost"}),
) -> FastAPI:
    """`words` replaces the pools. `hosts` is as for `Guard`."""
    # Worked out now, so that no player waits for it and no two threads solve at once.
    for pairs in PAIRS.values():
        yardsticks(pairs)
        solutions(pairs)
    # Windows may have these down as plain text, and browsers then refuse them.
    for suffix, kind in (".js", "text/javascript"), (".css", "text/css"), (".svg", "image/svg+xml"):
        mimetypes.add_type(kind, suffix)

    # FastAPI's documentation pages load scripts from elsewhere.
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, hosts=hosts)
    for failure in (Refusal, RequestValidationError, HTTPException):
        app.add_exception_handler(failure, _refuse)
    app.include_router(_routes(store, words), prefix="/api")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _routes(store: Store, words: Sequence[str] | None) -> APIRouter:
    routes = APIRouter()

    @routes.post("/games", status_code=201)
    def new_game(body: _NewGame) -> Json:
        pool, language = (words, None) if words else (POOLS[body.language], body.language)
        game = deal(body.level, pool, language, body.player, body.opponent, body.guest)
        store.add(game)
        return answers.game_state(game)

    @routes.get("/games/{game_id}")
    def game_state(game_id: str, after: int | None = None) -> Json:
        game = store.get(game_id)
        if after is None:
            return answers.game_state(game)
        return answers.game_state(game) | answers.shown(game.flips_since(after))

    @routes.delete("/games/{game_id}", status_code=204)
    def abandon(game_id: str) -> None:
        store.abandon(game_id)

    @routes.post("/games/{game_id}/flips")
    def flip(game_id: str, body: _NewFlip) -> JSONResponse:
        with store.changing(game_id) as game:
            shown = game.play(body.position, body.after)
        # Handed a dict, FastAPI would go to a second thread to validate it.
        return JSONResponse(answers.shown(shown) | {"game": answers.game_state(game)})

    @routes.get("/games/{game_id}/review")
    def review(game_id: str) -> Json:
        game = store.get(game_id)
        if game.opponent or not game.table.over:
            raise Refusal("no_review", "Only a finished solo game has a review.")
        recent = store.results_up_to(game, answers.RECENT_GAMES)
        return answers.review(recent, store.best_before(game))

    @routes.get("/leaderboards")
    def leaderboards(player: str | None = None, guest: _Guest = "") -> Json:
        name = None if player is None else player_name(player)
        return {
            level: answers.leaderboard(level, store.standings(level, name, answers.LEADERS, guest))
            for level in PAIRS
        }

    return routes


async def _refuse(_: Request, error: Exception) -> JSONResponse:
    """Every failure in one shape, and without the sender's text echoed back."""
    if isinstance(error, HTTPException):
        body = {"error": "bad_request", "message": error.detail}
        return JSONResponse(body, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        error = Refusal("bad_request", f"{fault['loc'][-1]!a}: {fault['msg']}.")
    assert isinstance(error, Refusal)
    return JSONResponse(error.as_json(), error.status)

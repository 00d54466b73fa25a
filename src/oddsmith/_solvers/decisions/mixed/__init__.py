"""Mixed strategies for two opposed players with secrets.

`stages` cuts the game into finite ones, and `induction` solves each in `sequence_form`, for players
who forget nothing. `projection` holds the result to what `sees` shows. Only `replies` is a proof:
it finds what each strategy guarantees against a best reply, and the two must meet. Where the stages
are too long, `double_oracle` may do without them.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import product

from oddsmith._errors import GameError, LimitError, OddsmithError, UnsupportedError
from oddsmith._frozen import frozen
from oddsmith._results import text
from oddsmith._results.numbers import Number, as_float, fraction
from oddsmith._solvers.budget import Budget
from oddsmith._solvers.components import Mask
from oddsmith._solvers.decisions import termination
from oddsmith._solvers.decisions.advice import UNWEIGHED, Undefined, alike
from oddsmith._solvers.decisions.game import Game, Play
from oddsmith._solvers.decisions.maximin import Maximin, maximin, worst_result
from oddsmith._solvers.decisions.mixed import projection
from oddsmith._solvers.decisions.mixed.double_oracle import solve_by_replies
from oddsmith._solvers.decisions.mixed.induction import Induction
from oddsmith._solvers.decisions.mixed.replies import reply_arena, stalling_ruins
from oddsmith._solvers.decisions.mixed.sequence_form import Mixes, Vector
from oddsmith._solvers.decisions.mixed.stages import Stage, TooLong, Unfolder

_HISTORIES_AN_EDGE = 6
"""Where recalling everything takes more than this, the game is first tried round by round."""
_ROUNDING, _HURRIED = 1e-9, 1e-4
"""The gap allowed between inexact guarantees, as a share of the stakes. It is wider where a player
must be made to hurry, since best play may then be only a limit (Everett, 1957)."""
_RUIN = 64
"""With a running score, endless play is taken to cost so many times the stakes."""


@frozen
class _Side:
    """One player's strategy, and the other's best reply to it."""

    mixes: Mixes
    reply: Maximin

    @cached_property
    def guarantee(self) -> Number:
        value = self.reply.value(0)
        return value if value == -math.inf else Fraction(value) - Fraction(self.reply.error(0))

    @cached_property
    def _reached(self) -> Mask:
        return self.reply.arena.reached(0, self.reply.arena.every_edge())

    def costs(self, infoset: int) -> list[Number]:
        """What each option at one of the other player's information sets loses against this."""
        reply, arena = self.reply, self.reply.arena
        nodes = arena.members(infoset)
        nodes = nodes[self._reached[nodes]] if self._reached[nodes].any() else nodes
        if not len(nodes):
            raise Undefined("the other player's best play never leads there")
        if reply.stuck[arena.target[arena.edges_of(nodes)]].any():
            raise Undefined("after one option, the value depends on who is blamed for stalling")
        rows: list[list[Number]] = []
        error = 0.0
        for node in nodes.tolist():
            options = arena.target[arena.offsets[node] : arena.offsets[node + 1]].tolist()
            q_values = [reply.value(option) for option in options]
            rows.append([each - min(q_values) for each in q_values])
            error = max(error, 4 * max(map(reply.error, options)))
        if not all(alike(row, rows[0], error) for row in rows):
            raise Undefined(UNWEIGHED)
        return rows[0]


class Forgets(UnsupportedError):
    """A player's `sees` leaves out something that matters."""

    value: Fraction | None = None
    """What the game is worth to MAX otherwise, if no cycle leaves that in doubt."""


def solve_mixed(game: Game, budget: Budget, *, exact: bool) -> Play:
    """Try players who recall everything, and players who are shown the state after each round."""
    unfolder, most = Unfolder(game.arena, budget), 2 * budget.limits.max_states
    modest = min(_HISTORIES_AN_EDGE * len(game.arena.target) + 1_000, most - 1)
    refusals: dict[bool, OddsmithError] = {}
    stops: dict[bool, TooLong] = {}
    replies_may_help = False
    for limit, rounds in product((modest, most), (False, True)):
        if rounds in refusals:
            continue
        if limit == most and replies_may_help:
            if play := solve_by_replies(game, budget):
                return play
            replies_may_help = False
        try:
            stages = unfolder.stages(limit, rounds=rounds)
            return _Attempt(game, stages, budget, exact=exact, recalls=not rounds).play()
        except TooLong as stop:
            stops[rounds] = stop
            replies_may_help |= stop.repeating and limit == modest
        except OverflowError:
            raise LimitError(
                "The results are too large for the floats in which mixes are found on a loop, or "
                "with --float. Scale them down to below 1e250."
            ) from None
        except OddsmithError as refusal:
            refusals[rounds] = refusal
    if False in refusals or (True in refusals and stops[False].looping):
        raise refusals.get(False) or refusals[True]
    raise _too_long(game, stops[False], unfolder.most_sequences, most)


def _too_long(game: Game, stop: TooLong, sequences: int, histories: int) -> OddsmithError:
    where = game.name(game.arena, stop.node)
    if stop.looping:
        return UnsupportedError(
            f"A secret can be kept for any number of turns, as at {where}, so the players have no "
            "end of histories to recall. Limit the turns, or put into `sees` all that is shown "
            "after each round."
        )
    return LimitError(
        f"The players' secrets, as at {where}, tie too much of the game together. The limits are "
        f"{sequences:,} options to solve for at once and {histories:,} histories to "
        "recall, and they grow with --max-states (max_states=). Use fewer cards, bids or turns, "
        "or put into `sees` all that is shown after each round."
    )


class _Attempt:
    """Solves one set of stages. Unless `recalls`, they show the players more than they saw."""

    def __init__(
        self, game: Game, stages: Sequence[Stage], budget: Budget, *, exact: bool, recalls: bool
    ) -> None:
        self._game, self._budget, self._recalls = game, budget, recalls
        self._arenas = game.arena, game.arena.mirrored()
        self._solved = Induction(game.arena, stages, budget, exact=exact)
        amounts = [*game.arena.payoffs.values(), *game.arena.rewards]
        self._stakes = max(abs(fraction(self._solved.value[0])), *map(abs, amounts)) or Fraction(1)
        self._allowed = Fraction(0 if self._solved.exact else _ROUNDING) * self._stakes

    def play(self) -> Play:
        solved, game = self._solved, self._game
        sides = [self._secure(solved, player) for player in (0, 1)]
        if self._gap(sides) > self._allowed and solved.cyclic:
            if termination.has_end_component(game.arena):
                sides = [self._hurried(player, side) for player, side in enumerate(sides)]
                self._allowed = Fraction(_HURRIED) * self._stakes
        if (gap := self._gap(sides)) > self._allowed:
            self._check_recall(sides)
            raise self._unsettled(sides)
        mixes = sides[0].mixes | sides[1].mixes
        play = Play.mixing(
            [game.sign * (sides[0].guarantee + gap / 2)],
            math.nextafter(as_float(gap), math.inf) if gap else 0,
            {infoset: [*map(fraction, mix)] for infoset, mix in mixes.items()},
            lambda infoset: sides[1 - game.decisions.player[infoset]].costs(infoset),
        )
        if gap and solved.cyclic and not game.ends(play):
            raise self._unsettled(sides)
        return play

    @staticmethod
    def _gap(sides: Sequence[_Side]) -> Number:
        low, high = sides[0].guarantee, -sides[1].guarantee
        return math.inf if math.inf in (-low, high) else high - low

    def _secure(self, solved: Induction, player: int) -> _Side:
        """The first candidate that guarantees the player's value, or else the best of them."""
        wanted, tried = self._wanted(player), []
        for mixes in projection.candidates(solved, player, self._budget):
            behaviours = (stage.trees[player].mixing(mixes) for stage in solved.stages)
            tried.append(_Side(mixes, self._reply(solved, player, behaviours)))
            if tried[-1].guarantee >= wanted:
                break
        return max(tried, key=lambda side: side.guarantee)

    def _reply(self, solved: Induction, player: int, behaviours: Iterable[Vector]) -> Maximin:
        arena = reply_arena(solved.stages, self._game.arena.payoffs, player, behaviours)
        endless = worst_result(self._arenas[player])
        if endless is None and stalling_ruins(arena):
            return maximin(arena.mirrored(), self._budget, exact=solved.exact).mirrored()
        return maximin(arena, self._budget, exact=solved.exact, endless=endless)

    def _wanted(self, player: int) -> Fraction:
        return fraction(self._solved.value[0]) * (-1 if player else 1) - self._allowed / 2

    def _hurried(self, player: int, side: _Side) -> _Side:
        """The better of this side and one found with a slight fear of endless play."""
        worst = worst_result(self._arenas[player])
        endless = float(-_RUIN * self._stakes if worst is None else worst) * (-1 if player else 1)
        arena, stages = self._game.arena, self._solved.stages
        # Simple fractions may lose the slight chance of an option that ends the game.
        for exact in (True, False)[not self._solved.exact :]:
            if side.guarantee < self._wanted(player):
                solved = Induction(arena, stages, self._budget, exact=exact, endless=endless)
                side = max(side, self._secure(solved, player), key=lambda each: each.guarantee)
        return side

    def _check_recall(self, sides: Sequence[_Side]) -> None:
        """Refuse if a strategy falls short because of what its player does not see."""
        solved = self._solved
        for player, side in enumerate(sides):
            if side.guarantee >= self._wanted(player):
                continue
            infoset = projection.forgetful_infoset(solved, player, side.mixes, self._allowed)
            recalling = (solved.profiles[stage][player] for stage in solved.stages)
            if (
                infoset is not None
                and self._reply(solved, player, recalling).value(0) > side.guarantee
            ):
                raise self._forgets(infoset)

    def _forgets(self, infoset: int) -> Forgets:
        game, solved = self._game, self._solved
        value = None if solved.cyclic else fraction(solved.value[0])
        what, otherwise = "what happened in earlier rounds, which is not", ""
        if self._recalls:
            what = "something that the player saw or did earlier, and that is no longer"
        if self._recalls and value is not None:
            worth = text.figure(game.sign * (value if solved.exact else float(value)))
            otherwise = f" If nobody forgets, the value is {worth}."
        refusal = Forgets(
            f"At {game.position(infoset)} the best play depends on {what} in `sees`. No strategy "
            "was found that does as well without it. Add it to `sees`, as with the round, the "
            f"score, the cards gone or the moves so far.{otherwise}"
        )
        refusal.value = value
        return refusal

    def _unsettled(self, sides: Sequence[_Side]) -> OddsmithError:
        game = self._game
        ends = sides[0].guarantee, -sides[1].guarantee
        bounds = text.between(*sorted(game.sign * end for end in ends))
        stalling = replace(game.arena, owner=-abs(game.arena.owner))
        if where := game.endless_loop(stalling, stalling.every_edge()):
            return GameError(
                "The value is unbounded, or depends on who is blamed for stalling: play can go on "
                f"for ever, as at {where}. It is {bounds}. Add a rule that ends the game, such as "
                "a draw after two passes or a limit on the turns."
            )
        return LimitError(
            f"The search for mixed strategies did not settle. The value is {bounds}. Limit the "
            "number of turns, and solve exactly."
        )

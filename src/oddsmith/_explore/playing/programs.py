"""The rewritten functions of one game, and how the engine learns which ones it needs."""

import itertools
from types import CodeType, FrameType, FunctionType
from typing import Any, Protocol

from oddsmith._errors import GameError
from oddsmith._explore.basics.signals import Refused
from oddsmith._explore.basics.territory import Territory, outward, place, quote
from oddsmith._explore.playing.policy import Policy
from oddsmith._lower.lower import lower
from oddsmith._lower.plan import Plan
from oddsmith._lower.program import Program, Site
from oddsmith._lower.scope import obstacle
from oddsmith._lower.source import COMPREHENSIONS, Source, Sources, position


class Reach(Protocol):
    """What is known of the world outside a play."""

    cached: list[CodeType]

    def is_private(self, value: object) -> bool: ...


class Programs:
    def __init__(self, territory: Territory, policy: Policy, reach: Reach) -> None:
        self.territory = territory
        self.policy = policy
        self._reach = reach
        self.sources = Sources()
        self.sites: list[Any] = [None]
        """Every `Site`, by its number."""
        self.obstacles: dict[str, None] = {}
        """Sentences on why some draws could not be merged."""
        self.last_line: tuple[str, int] | None = None
        """For messages given while none of the user's functions is running."""
        self.last_draw: tuple[str, int] | None = None
        self.recursive = False
        self.entries: set[int] = set()
        """The ids of the engine's code objects that call the rules."""
        self._plans: dict[Source, Plan] = {}
        self._programs: dict[tuple[int, int], Program | None] = {}
        self._read = 0
        self._rewritten: set[int] = set()
        self._seen: set[tuple[int, ...]] = set()
        self._alive: list[object] = []

    def forget(self) -> None:
        """Rewrite every function afresh when it is next called."""
        self._programs.clear()
        self._read = len(self.policy.read)

    def has_needless_guards(self) -> bool:
        """Whether some rewritten code still guards a variable that has proved not to be a tally."""
        return self._read < len(self.policy.read)

    def add_site(self, program: Program, names: tuple[str, ...]) -> Site:
        """A site of a function that the engine wrote itself."""
        empty: frozenset[str] = frozenset()
        number = len(self.sites)
        site = Site(program, number, program.spot, names, empty, empty, (), False, (), final=True)
        self.sites.append(site)
        return site

    def of(self, function: FunctionType, needed: bool = False) -> Program | None:
        """The rewritten function, or None if it should run as it is."""
        code = function.__code__
        key = id(code), id(function.__globals__)
        if key not in self._programs:
            self._alive.append(code)
            self._programs[key] = self._rewrite(code, function.__globals__, needed)
        return self._programs[key]

    def _rewrite(self, code: CodeType, namespace: dict[str, Any], needed: bool) -> Program | None:
        plan = self._plan(code, namespace)
        if plan is None or not (plan.size or needed):
            return None
        if reason := obstacle(plan, code):
            self._hindered(code, f"{reason}, so its states cannot be merged.")
            return None
        program = lower(
            plan,
            code,
            namespace,
            declined=self.policy.declined,
            read=self.policy.read,
            packs=[n for n in code.co_names if self._reach.is_private(namespace.get(n))],
            clocks=self.policy.clocks,
            held_counters=bool(self.policy.added_to),
            first_site=len(self.sites),
        )
        self.sites += program.sites
        self.sources.vouch(program.code, plan.source)
        self._rewritten.add(id(program.code))
        return program

    def _plan(self, code: CodeType, namespace: dict[str, Any]) -> Plan | None:
        if not self.territory.may_rewrite(code.co_filename):
            return None
        source = self.sources.of(code, namespace)
        if source is None:
            self._hindered(
                code,
                "has no source that Python can find (it was typed at the bare prompt, made by "
                "exec, or its file has changed since it was loaded), so its states cannot be "
                "merged. Define it in a file, a notebook or IPython.",
            )
            return None
        if source not in self._plans:
            self._plans[source] = Plan(source)
        return self._plans[source]

    def _hindered(self, code: CodeType, problem: str) -> None:
        where = place(code.co_filename, code.co_firstlineno)
        self.obstacles[f"{code.co_name} ({where}) {problem}"] = None

    def is_inside(self, frame: FrameType) -> bool:
        """False for the engine's frame that called the rules."""
        return id(frame.f_code) not in self.entries

    def learn(self, frame: FrameType, shuffling: bool = False) -> bool:
        """Note where a draw is happening, and say whether more must be rewritten."""
        trail: tuple[int, ...] = (shuffling,)
        outer: FrameType | None = frame
        while outer is not None:
            code = id(outer.f_code)
            trail += code, outer.f_lasti
            if code in self._rewritten or code in self.entries:
                break
            outer = outer.f_back
        if trail in self._seen:
            return False
        self._seen.add(trail)
        return self._plan_for(list(itertools.takewhile(self.is_inside, outward(frame))), shuffling)

    def _plan_for(self, frames: list[FrameType], shuffling: bool) -> bool:
        """Take the loops around a draw, and the calls that lead to such a loop."""
        self._alive += [frame.f_code for frame in frames]
        own = [f for f in frames if self.territory.owns(f.f_code.co_filename)]
        self.last_draw = (own[0].f_code.co_filename, own[0].f_lineno) if own else None
        for frame in own:
            if frame.f_code in self._reach.cached:
                raise Refused(
                    GameError(
                        f"{frame.f_code.co_name} draws, but its results are cached, so it would "
                        "behave differently on a second run. Remove the cache."
                        + quote(frame.f_code.co_filename, frame.f_lineno)
                    )
                )
        planned = [(f, plan) for f in frames if (plan := self._plan(f.f_code, f.f_globals))]
        before = [plan.size for _, plan in planned]
        calls = [plan for f, plan in planned if f.f_code.co_name not in COMPREHENSIONS]
        stops_below, callee = False, None
        for frame, plan in planned:
            point, iterating = position(frame)
            if stops_below and callee is not None and callee.co_name not in COMPREHENSIONS:
                plan.add_call(point)
            if shuffling and callee is None:
                plan.add_shuffle(point)
            if sum(other is plan for other in calls) > 1:
                self._mark_recursive(plan)
            stops_below |= plan.add_loops(point, iterating) | plan.recursive | shuffling
            callee = frame.f_code
            if plan.size and (reason := obstacle(plan, callee)):
                self._hindered(callee, f"{reason}, so its states cannot be merged.")
        grew = before != [plan.size for _, plan in planned]
        if grew:
            self.forget()
        return grew

    def mark_recursive(self, program: Program) -> None:
        source = self.sources.of(program.code, program.namespace)
        assert source is not None
        self._mark_recursive(self._plans[source])
        self.forget()

    def _mark_recursive(self, plan: Plan) -> None:
        plan.recursive = self.recursive = True
        # Moments follow the order of the source, which recursion does not.
        self.policy.clocks = self.policy.timed = False

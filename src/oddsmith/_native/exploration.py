"""Explores a compiled game's states, with fewer assumptions each time that it traps."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from oddsmith._limits import MAX_STATES, Limits
from oddsmith._native import layout
from oddsmith._native.assembly import Explored
from oddsmith._native.compiler.emitter import Options
from oddsmith._native.compiler.rules import Rules
from oddsmith._native.program import Program, Trapped, less_speculative, specialised
from oddsmith._native.searching import Searcher
from oddsmith._native.sweeping import Sweeper, is_graded
from oddsmith._rules.chance import Strategy
from oddsmith._rules.signature import Call

_FEWEST_PASSES = 8
"""A shorter loop is not worth a clock."""
_MERGING, _FEW_EDGES, _DEEPEST = 0.6, 1_000_000, 100_000
SWEEP_FROM = 500_000
"""With so many states, a game in floats is swept if it can be."""


class Exploration:
    """A search that is advanced a little at a time. Any method may raise `Declined`."""

    def __init__(
        self,
        call: Call,
        limits: Limits,
        strategy: Strategy | None,
        *,
        solving: bool,
        exact: bool,
        symmetric: Sequence[Hashable] = (),
    ) -> None:
        """`symmetric` are labels that the machine has found interchangeable so far."""
        self._call, self._limits = call, limits
        self._may_sweep = not (exact or solving) and limits.max_states == MAX_STATES
        options = Options(
            exploring=True, solving=solving, strategy=strategy, tallies=True, symmetric=symmetric
        )
        rules = specialised(call, options)
        if (hopes := _hopes(rules)) != options:
            rules = specialised(call, hopes)
        self._start(Program(rules))

    def _start(self, program: Program) -> None:
        self.searcher = Searcher(program, self._limits)
        self.sweeper: Sweeper | None = None
        self._graded: bool | None = None

    @property
    def states(self) -> int:
        return (
            self.sweeper.sweep.frontier.rows if self.sweeper else self.searcher.search.states.count
        )

    @property
    def held(self) -> int:
        """Bytes."""
        return (self.sweeper or self.searcher).held

    @property
    def renames(self) -> bool:
        """Whether the labels that were said to be symmetric are being merged as symbols."""
        return self.searcher.program.rules.renames

    @property
    def is_promising(self) -> bool:
        """Whether the states merge, and do not look like one endless corridor."""
        found = self.searcher.search
        if self.sweeper:
            return self.sweeper.sweep.level < _DEEPEST
        merges = found.states.count < _MERGING * found.edges or found.edges < _FEW_EDGES
        return merges and found.levels < _DEEPEST

    def advance(self) -> Explored | dict[Hashable, float] | None:
        """Work for a few hundredths of a second. The end is a model, or the outcomes' weights."""
        try:
            return self.sweeper.advance() if self.sweeper else self._search()
        except Trapped as trap:
            self.searcher.close()
            if (fewer := _withdrawn(self.searcher.program.rules, trap)) is None:
                raise
        self._start(Program(specialised(self._call, fewer)))
        return None

    def _search(self) -> Explored | None:
        searcher = self.searcher
        if searcher.advance():
            return Explored(searcher)
        plain = not (searcher.program.rules.forms or searcher.search.passes)
        if self._may_sweep and plain and self._graded is None and self.states > SWEEP_FROM:
            self._graded = is_graded(searcher)
            if self._graded:
                searcher.close()
                self.sweeper = Sweeper(searcher.program, self._limits)
        return None


def _hopes(rules: Rules) -> Options:
    """What a first compilation shows to be worth assuming."""
    options = replace(rules.options, hopeful=bool(rules.events["order"]))
    reads = any(stop.role == layout.READING for stop in rules.stops)
    if rules.draws_after_reading or (options.solving and (reads or len(rules.forms) > 1)):
        options = replace(options, tallies=False)
    last = max(rules.drawing, default=None)  # The states after a clock gain nothing by it.
    if last and rules.passes.get(last, 0) >= _FEWEST_PASSES and not options.solving:
        options = replace(options, clock=last)
    return options


def _withdrawn(rules: Rules, trap: Trapped) -> Options | None:
    options = rules.options
    if trap.site.uses or trap.doing:
        return replace(options, symmetric=()) if options.symmetric else None
    if trap.site.speculative:
        return less_speculative(options, trap.site)
    if options.hopeful:
        return replace(options, hopeful=False)
    if options.symmetric:
        return replace(options, symmetric=())
    return (
        replace(options, tallies=False, clock=None)
        if rules.counters.names or options.clock
        else None
    )

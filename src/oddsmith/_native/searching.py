"""The memory of one native search, and its limits."""

import ctypes

import numpy as np
from numpy.typing import NDArray

from oddsmith._limits import MAX_STATES, Limits
from oddsmith._native.declined import Declined
from oddsmith._native.pipeline import Pipeline
from oddsmith._native.program import Program
from oddsmith._native.runner import view
from oddsmith._native.runtime import expansion, search
from oddsmith._native.runtime.search import Search

_MOST_NODES = 2**27
"""A table's slots hold too little of each hash for more."""
_EDGE_BYTES = 12
FIRST_UNIT = 5
"""Where a key's first value is, after its size and its count."""


class Searcher(Pipeline[Search]):
    def __init__(self, program: Program, limits: Limits) -> None:
        self.search = Search()
        super().__init__(program, limits, search, self.search)
        given = limits.max_states != MAX_STATES
        self._most_nodes = min(limits.max_states if given else _MOST_NODES, _MOST_NODES)
        rules = program.rules
        self.search.passes = rules.passes[rules.options.clock] if rules.options.clock else 0
        self.roles = self.give(self.search, "roles", len(rules.stops)).view(np.int8)
        self.roles[: len(rules.stops)] = [stop.role for stop in rules.stops]

    def sites(self) -> NDArray[np.int16]:
        """For each node, where it resumes."""
        states = self.search.states
        units = view(states.keys, 4 * states.used, np.int16)
        return units[4 * view(states.starts, states.count, np.int64) + FIRST_UNIT] >> 3

    def advance(self) -> bool:
        """Whether the search is over."""
        found, over = self.search, self.work()
        if found.states.count > self._most_nodes:
            raise Declined(f"it has over {self._most_nodes:,} states")
        # Once there is much to judge by, expect the waiting states to cost what the others did.
        foreseen = self.held + _EDGE_BYTES * found.edges * (
            found.states.count / found.frontier.rows - 1
        )
        if self.held > self.most_bytes // 10 and foreseen > self.most_bytes:
            raise Declined(f"its states look set to need over {self.most_bytes / 1e9:g} GB")
        return over

    def finish(self, key: bytes) -> int:
        """Run the last lines from a state, and give the address of the result's key."""
        held = ctypes.create_string_buffer(bytes(8) + key)
        self.run(expansion.conclude, self.outbox, ctypes.addressof(held))
        return self.context.key

"""The low-level IR: blocks of operations on 64-bit words, which are held in mutable slots."""

from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(eq=False, slots=True)
class Slot:
    number: int
    kind: int
    """Whether it holds a raw number or a tagged word, which a saved state needs to know."""


Operand = Slot | int
CONTEXT = Slot(0, 0)
"""The address of the `Context`, which every function has."""

NO_SITE = 0

_EFFECTS = ("store", "guard", "call", "run", "mem", "realloc", "free", "prefetch")


class Step(NamedTuple):
    operation: str
    result: Slot | None
    operands: tuple[Operand, ...]
    site: int
    """What to blame if it traps."""
    symbol: str = ""
    """The function that a call calls."""


@dataclass(eq=False)
class Block:
    number: int
    steps: list[Step] = field(default_factory=list)
    """The last is a `jump`, `branch`, `switch`, `return`, `trap` or `stop`."""
    successors: tuple["Block", ...] = ()
    live: int = 0
    """On entry: a bit for each slot."""


class Code:
    """One function."""

    def __init__(self, symbol: str) -> None:
        self.symbol = symbol
        self.slots = [CONTEXT]
        self.parameters: list[Slot] = []
        self._blocks = 0
        self.entry = self.new_block()

    def new_block(self) -> Block:
        self._blocks += 1
        return Block(self._blocks)

    def new_slot(self, kind: int) -> Slot:
        self.slots.append(slot := Slot(len(self.slots), kind))
        return slot

    def analyse(self) -> list[Block]:
        """The reachable blocks, with their live slots found and their useless steps dropped."""
        blocks = reachable(self.entry)
        for block in blocks:
            block.live = 0
        changed, after, kept = True, dict[Block, int](), dict[Block, list[Step]]()
        while changed:
            changed = False
            for block in reversed(blocks):
                if (live := live_after(block)) != after.get(block):
                    after[block], changed = live, True
                    block.live, kept[block] = _live_before(block.steps, live)
        for block in blocks:
            block.steps = kept[block]
        return blocks


def reachable(start: Block) -> list[Block]:
    found, waiting = {start}, [start]
    while waiting:
        new = [each for each in waiting.pop().successors if each not in found]
        found.update(new)
        waiting += new
    return sorted(found, key=lambda block: (block is not start, block.number))


def live_after(block: Block) -> int:
    live = 0
    for successor in block.successors:
        live |= successor.live
    return live


def _live_before(steps: list[Step], live: int) -> tuple[int, list[Step]]:
    """Strong liveness: a step whose result is never used is dropped, and keeps nothing alive.

    Python's ints cannot overflow, so an unread one may.
    """
    kept = []
    for step in reversed(steps):
        if (result := step.result) is not None:
            if live >> result.number & 1:
                live ^= 1 << result.number
            elif not step.operation.startswith(_EFFECTS):
                continue
        for operand in step.operands:
            if type(operand) is Slot:
                live |= 1 << operand.number
        kept.append(step)
    return live & ~1, kept[::-1]

"""Dataflow over a function's blocks: what is reachable, what is live, and what lies ahead."""

from collections import Counter

from oddsmith._ir.instructions import (
    UNBOUND,
    Block,
    Function,
    Instruction,
    Loop,
    Op,
    Operand,
    Register,
)

_COPIES, _ON_CELLS = (Op.MOVE, Op.PART), (Op.SET_CELL, Op.NEW_CELL)


def contents(cell: Register) -> Register:
    """The name under which the value in a cell is live."""
    return f"*{cell}"


def analyse(function: Function) -> None:
    """Tidy the blocks, and fill in what they and the function record of the analyses."""
    _tidy(function)
    _find_live(function)
    _drop_needless(function)
    _find_final(function)


def edges(block: Block) -> tuple[Block, ...]:
    return (*block.successors, block.handler) if block.handler else block.successors


def _tidy(function: Function) -> None:
    """Skip empty blocks, drop unreachable ones, and join those that always follow one another."""

    def skipping(block: Block) -> Block:
        while len(block.instructions) == 1 and block.end.op is Op.JUMP:
            block = block.successors[0]
        return block

    reached, waiting = {function.blocks[0]}, [function.blocks[0]]
    while waiting:
        block = waiting.pop()
        block.successors = tuple(map(skipping, block.successors))
        waiting += (found := set(edges(block)) - reached)
        reached |= found
    entries = Counter(target for block in reached for target in edges(block))
    kept: list[Block] = []
    for block in filter(reached.__contains__, function.blocks):
        last = kept[-1] if kept else None
        if last and last.end.op is Op.JUMP and last.successors == (block,) and entries[block] == 1:
            if _context(last) == _context(block) and not (function.fine or block.end.op is Op.HEAD):
                last.instructions[-1:], last.successors = block.instructions, block.successors
                continue
        kept.append(block)
    function.blocks = kept


def _context(block: Block) -> object:
    return block.loops, block.handler, block.handling


def live_after(block: Block) -> set[Register]:
    """What is live as the block's last instruction ends, other than its result."""
    live = {register for target in block.successors for register in target.live}
    return live - {block.end.target} | _for_handler(block)


def _for_handler(block: Block) -> set[Register]:
    live = set(filter(None, [block.handling]))
    return live | block.handler.live if block.handler else live


def _step_back(instruction: Instruction, live: set[Register], cells: frozenset[Register]) -> bool:
    """Make `live` hold before the instruction, and say whether that does anything of use."""
    op, target, reads = instruction.op, instruction.target, instruction.reads
    if target not in live and op in _COPIES:
        return False
    live.discard(target)
    live.update(reads)
    if not cells and op not in _ON_CELLS:
        return True
    if op is Op.SET_CELL:
        live.discard(contents(reads[0]))
    elif op is Op.NEW_CELL and target:
        live.discard(contents(target))
    elif op in (Op.CELL, Op.FUNCTION):
        live.update(contents(cell) for cell in reads if cell in cells)
    return True


def _find_live(function: Function) -> None:
    changed, last = True, dict[Block, object]()
    while changed:
        changed = False
        for block in reversed(function.blocks):
            if last.get(block) == (ahead := [each.live for each in edges(block)]):
                continue
            live, always, last[block] = live_after(block), _for_handler(block), ahead
            for instruction in reversed(block.instructions):
                _step_back(instruction, live, function.cells)
                live |= always
            live.discard(block.caught)
            if live != block.live:
                block.live, changed = frozenset(live), True


def _drop_needless(function: Function) -> None:
    """Drop dead moves and the checks that cannot fail, and find the loops that only count."""
    every = [each for block in function.blocks for each in block.instructions]
    deleted = {each.target for each in every if each.op is Op.MOVE and each.operands[0] is UNBOUND}
    early = function.blocks[0].live - set(function.parameters)
    function.unbound = frozenset(name for name in early if not name.startswith("*"))
    for block in function.blocks:
        live, always, kept = live_after(block), _for_handler(block), []
        for each in reversed(block.instructions):
            if each.op is not Op.CHECK or each.operands[0] in early | deleted:
                kept += [each] * _step_back(each, live, function.cells)
                live |= always
        block.instructions = kept[::-1]
        if block.end.op is Op.NEXT and block.loops:
            loop = block.loops[-1]
            if loop.iterator == block.end.operands[0]:
                loop.commutes = bool(loop.scratch) and loop.scratch.isdisjoint(
                    block.live | function.cells
                )
                loop.counted = block.end.target not in block.successors[0].live


def _find_final(function: Function) -> None:
    def merges(block: Block) -> bool:
        loop = block.end.constant(0) if block.end.op is Op.HEAD else None
        calls = block.end.op is Op.CALL and isinstance(block.end.operands[0], str)
        return (isinstance(loop, Loop) and loop.draws) or (calls and function.recursive)

    ahead = set(filter(merges, function.blocks))
    while more := {b for b in function.blocks if not ahead.isdisjoint(edges(b))} - ahead:
        ahead |= more
    for block in function.blocks:
        block.final = block not in ahead


def is_listed(call: Block) -> bool:
    """Whether the result of a call goes straight into a comprehension's list."""
    first = call.successors[0].instructions[:1]
    return any(each.op is Op.APPEND and each.operands[-1] == call.end.target for each in first)


def store_indexes(function: Function) -> set[Operand | None]:
    """The registers whose values may index something that the function stores into."""
    every = [each for block in function.blocks for each in block.instructions]
    stored = {each.operands[0] for each in every if each.op is Op.SET_ITEM}
    indexing = (each.operands for each in every if each.op in (Op.ITEM, Op.SET_ITEM))
    found: set[Operand | None] = {key for owner, key, *_ in indexing if owner in stored}
    moves = [(each.target, each.operands[0]) for each in every if each.op is Op.MOVE]
    while more := {source for target, source in moves if target in found} - found:
        found |= more
    return found


def is_kept(call: Block) -> bool:
    """False if the code after a call, by its first branches, soon looks at the result."""
    holders, block = {call.end.target}, call.successors[0]
    while True:
        for each in block.instructions:
            if not holders.isdisjoint(each.reads):
                if each.op in (Op.BINARY, Op.UNARY, Op.NOT, Op.BRANCH, Op.FOLD):
                    return False
                if each.op is Op.APPEND and block.end.op is Op.CALL:
                    if block.end.constant(0) is sorted:
                        return False
                taken = each.op is Op.ITEM and each.operands[0] in holders
                if each.op is Op.ITEM and not taken:
                    return False
                holders |= {each.target} if each.op is Op.MOVE or taken else set()
        if (
            block.end.op not in (Op.JUMP, Op.CALL, Op.BRANCH)
            or block.successors[0].number <= block.number
        ):
            return True
        block = block.successors[0]

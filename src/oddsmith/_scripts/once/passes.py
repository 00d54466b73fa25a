"""The statements of one pass and its result, before anything is known of their effects."""

import ast
import copy
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from oddsmith._errors import GameError, UnsupportedError
from oddsmith._scripts import syntax
from oddsmith._scripts.once.locating import Site
from oddsmith._scripts.once.renaming import rename
from oddsmith._scripts.reading import KEPT, Reading


@dataclass
class Pass:
    body: list[ast.stmt]
    result: ast.expr
    given: list[ast.expr] = field(default_factory=list)
    """The conditions on which a pass counts as a play."""
    notes: list[str] = field(default_factory=list)


def read_pass(site: Site, reading: Reading, where: str) -> Pass:
    """One pass of the loop, with the reading's result and condition. `where` names the loop."""
    loop, options = site.loop, {"--result": reading.result, "--given": reading.given}
    result, given = (
        None if text is None else syntax.expression(text, key, loop)
        for key, text in options.items()
    )
    for node in filter(None, (result, given)):
        rename(node, site.renames if isinstance(loop, ast.stmt) else _but_result(site.renames))
    if isinstance(loop, ast.For | ast.While):
        assert result
        taken = Pass(_body(site, loop, where), result, [given] if given else [])
        _unshare_rows(site, taken)
        _unshare_lists(site, taken)
    else:
        taken = _of_comprehension(site, loop, result, given, where)
    if given:
        tests = [ast.unparse(it) for each in getattr(loop, "generators", ()) for it in each.ifs]
        said = str(reading.given).replace(KEPT, " and ".join(tests))
        taken.notes.append(f"Only the passes in which {said} holds are counted.")
    return taken


def _but_result(renames: dict[str, str]) -> dict[str, str]:
    return {old: new for old, new in renames.items() if old != "result"}


def _body(site: Site, loop: ast.For | ast.While, where: str) -> list[ast.stmt]:
    for node in syntax.in_scope(loop.body):
        if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) and site.host:
            raise GameError(
                f"The loop at {where} leaves {site.host.name} before its end, so it looks like a "
                f"part of one play. Leave out --once and name the function {site.host.name}."
            )
    body = copy.deepcopy(loop.body)
    match body[0]:
        case ast.If(test, [*_, ast.Break()], []) if not _calls_or_binds(test, but="len"):
            del body[0]  # The loop's condition, written as a test at the top.
    _drop_final_jumps(body)
    return body


def _calls_or_binds(node: ast.AST, but: str) -> bool:
    calls = (it for it in ast.walk(node) if isinstance(it, ast.Call | ast.NamedExpr))
    return any(not ast.unparse(call).startswith(f"{but}(") for call in calls)


def _of_comprehension(
    site: Site,
    loop: syntax.Comprehension,
    result: ast.expr | None,
    given: ast.expr | None,
    where: str,
) -> Pass:
    if len(loop.generators) > 1:
        raise UnsupportedError(
            f"The comprehension at {where} has more than one `for`. Write the trials as a loop."
        )
    item = loop.value if isinstance(loop, ast.DictComp) else loop.elt
    if result is None or ast.dump(result) == ast.dump(item):
        result = syntax.expression("_item", "", item)
    taken = Pass([syntax.assignment("_item", item)], result, [given] if given else [])
    calls = (it for it in ast.walk(site.statement) if loop in getattr(it, "args", ()))
    consumer = next(map(syntax.callee, calls), "")
    whole = syntax.bound([site.statement]) if isinstance(site.statement, ast.Assign) else set()
    whole &= set().union(*map(syntax.mentioned, (result, *taken.given))) - {"result"}
    for node in (result, *taken.given):
        rename(node, {"result": "_item"})
    shown, kept = ast.unparse(item), "True"
    if tests := loop.generators[0].ifs:
        test, kept = (
            syntax.placed(ast.BoolOp(ast.And(), tests), loop) if tests[1:] else tests[0],
            KEPT,
        )
        counting = consumer == "len" or shown == "1"
        value = ast.Constant(True) if counting else item
        choice = ast.IfExp(
            ast.Name(kept, ast.Load()), value, ast.Constant(False if counting else 0)
        )
        taken.body = [
            syntax.assignment(kept, test),
            syntax.assignment("_item", syntax.placed(choice, item)),
        ]
        if counting or ast.unparse(result) == KEPT:
            shown = ast.unparse(test)
        elif (
            consumer != "sum"
            and not whole
            and KEPT not in ast.unparse(ast.Tuple([result, *taken.given]))
        ):
            taken.given.insert(0, syntax.expression(kept, "", loop))
            taken.notes.append(f"Only the passes in which {ast.unparse(test)} holds are counted.")
    # As after one pass of a loop, the list or the sum holds that pass alone.
    for name in whole:
        if getattr(site.statement, "value", None) is loop and isinstance(loop, ast.ListComp):
            taken.body.append(syntax.written(f"{name} = [_item] if {kept} else []", loop))
        elif consumer == "sum" and getattr(site.statement.value, "args", None) == [loop]:  # type: ignore[attr-defined]
            taken.body.append(syntax.written(f"{name} = _item", loop))
        else:
            raise GameError(
                f"{name} is made from all the trials at {where}. Leave out --result, or write "
                'it in terms of one item, called result, as in --result "result > 3".'
            )
    if ast.unparse(result) in ("_item", KEPT):
        taken.notes.insert(0, f"Its result is {shown}.")
    return taken


def _drop_final_jumps(body: list[ast.stmt]) -> None:
    """A break or continue with nothing after it makes no difference to one pass."""
    if body and isinstance(last := body[-1], ast.Break | ast.Continue):
        body[-1] = ast.copy_location(ast.Pass(), last)
    elif body and isinstance(last := body[-1], ast.If):
        _drop_final_jumps(last.body)
        _drop_final_jumps(last.orelse)


def _unshare_lists(site: Site, taken: Pass) -> None:
    """Where the result is what a pass appends to an empty list, keep that item without the list.

    A pass that appends nothing is then no play.
    """
    for name in syntax.mentioned(taken.result):
        earlier = [node for node in site.before if name in syntax.mentioned(node)][-1:]
        blocks = [taken.body, *(it for s in syntax.in_scope(taken.body) for it in syntax.blocks(s))]
        appends = [
            (block, node, added[1])
            for block in blocks
            for node in block
            if (added := syntax.appending(node)) and ast.unparse(added[0]) == name
        ]
        given = [node for node in taken.given if ast.unparse(node) != name]
        nodes = [node for part in (*taken.body, taken.result, *given) for node in ast.walk(part)]
        lasts = [
            node
            for node in nodes
            if type(node) is ast.Subscript and ast.unparse(node) == f"{name}[-1]"
        ]
        uses = sum(isinstance(node, ast.Name) and node.id == name for node in nodes)
        if not (
            appends and lasts and uses == len(appends) + len(lasts) and _is_empty(earlier, name)
        ):
            continue
        always = any(block is taken.body for block, _, _ in appends) and not any(
            syntax.jumps(taken.body)
        )
        for block, node, item in appends:
            at = block.index(node)
            block[at] = ast.copy_location(syntax.assignment(f"{name}_last", item), node)
            block[at + 1 : at + 1] = [] if always else [syntax.written(f"{name}_kept = True", node)]
        made = {id(node): syntax.expression(f"{name}_last", "", node) for node in lasts}
        if not always:
            taken.body.insert(0, syntax.written(f"{name}_kept = False", site.loop))
            if given == taken.given:
                taken.notes.append(f"Only the passes that add to {name} are counted.")
            given.insert(0, syntax.expression(f"{name}_kept", "", site.loop))
        taken.body, taken.result, taken.given = copy.deepcopy(
            (taken.body, taken.result, given), made
        )


def _is_empty(statements: list[ast.stmt], name: str) -> bool:
    match statements:
        case [ast.Assign([ast.Tuple(targets)], ast.Tuple(values))]:
            return (name, "[]") in zip(map(ast.unparse, targets), map(ast.unparse, values))
        case [ast.Assign([_], value) | ast.AnnAssign(value=value)] if value:
            return ast.unparse(value) in ("[]", "list()")
    return False


def _unshare_rows(site: Site, taken: Pass) -> None:
    """Where a pass fills `results[i]` of a blank array or list, give it one with a single row."""
    match site.loop:
        case ast.For(ast.Name(index), ast.Call(_, [ast.Call(_, [trials]) | trials])):
            if index in syntax.bound(taken.body):
                return
        case _:
            return
    nodes = [node for part in (*taken.body, taken.result, *taken.given) for node in ast.walk(part)]
    for name, (statement, blank) in _blanks(site.before, ast.unparse(trials)).items():
        subscripts = (node for node in nodes if isinstance(node, ast.Subscript))
        rows = [node for node in subscripts if ast.unparse(node) == f"{name}[{index}]"]
        if rows and len(rows) == sum(getattr(node, "id", "") == name for node in nodes):
            for row in rows:
                row.value = syntax.placed(ast.Name(f"{name}_{index}", ast.Load()), row.value)
                row.slice = syntax.placed(ast.Constant(0), row.slice)
            made = syntax.written(f"_blank_{name} = {blank}", statement)
            site.before[site.before.index(statement)] = made
            taken.body.insert(
                0, syntax.written(f"{name}_{index} = _blank_{name}.copy()", site.loop)
            )


def _blanks(statements: list[ast.stmt], trials: str) -> dict[str, tuple[ast.stmt, str]]:
    """Each name left holding equal rows, with its statement and how to make just one such row."""
    found: dict[str, tuple[ast.stmt, str]] = {}
    for node in statements:
        found = {name: it for name, it in found.items() if name not in syntax.mentioned(node)}
        match node:
            case ast.Assign(
                [ast.Name(name)], ast.BinOp(ast.List([ast.Constant()]) as row, ast.Mult())
            ):
                found[name] = node, ast.unparse(row)
            case ast.Assign(
                [ast.Name(name)],
                ast.Call(ast.Attribute(attr="zeros" | "ones" | "empty" | "full")) as call,
            ):
                text = ast.unparse(call).replace(".empty(", ".zeros(", 1)
                blank = re.sub(rf"^([\w.]+\(\(?){re.escape(trials)}(?=[,)])", r"\g<1>1", text)
                found |= {name: (node, blank)} if blank != text else {}
    return found


def pruned(body: list[ast.stmt], keep: Callable[[ast.stmt], bool]) -> list[ast.stmt]:
    """The statements to `keep`, with the ifs and loops among them pruned in turn."""
    kept = [node for node in body if keep(node)]
    for at, node in enumerate(kept):
        if isinstance(node, ast.If | ast.For | ast.While):
            kept[at] = smaller = copy.copy(node)
            smaller.body = pruned(node.body, keep) or [ast.copy_location(ast.Pass(), node.body[0])]
            smaller.orelse = pruned(node.orelse, keep)
    return kept

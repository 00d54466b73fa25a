"""The statements of one pass and its result, before anything is known of their effects."""

import ast
import copy
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from oddsmith._errors import GameError, UnsupportedError
from oddsmith._scripts import syntax
from oddsmith._scripts.once.locating import Site


@dataclass
class Pass:
    body: list[ast.stmt]
    result: ast.expr
    item: ast.expr | None = None
    """The item of a comprehension, if that is the result."""


def read_pass(site: Site, text: str | None, where: str) -> Pass:
    """One pass of the loop, with `text` as its result. `where` names the loop in errors."""
    loop = site.loop
    result = None if text is None else _expression(text, loop)
    if not isinstance(loop, ast.For | ast.While):
        return _of_comprehension(site, loop, result, where)
    assert result is not None
    for node in syntax.in_scope(loop.body):
        if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) and site.host:
            raise GameError(
                f"The loop at {where} leaves {site.host.name} at line {node.lineno}, so it looks "
                f"like a part of one play. Leave out --once and name the function {site.host.name}."
            )
    body = copy.deepcopy(loop.body)
    match body[0]:
        case ast.If(test, [*_, ast.Break()], []) if not _calls_or_binds(test, but="len"):
            del body[0]  # The loop's condition, written as a test at the top.
    _drop_final_jumps(body)
    return _unshare_rows(site, Pass(body, result))


def _expression(text: str, loop: ast.stmt | ast.expr) -> ast.expr:
    try:
        compile(text.strip(), "--result", "eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise GameError(
            f"--result {text!r} is not a Python expression ({getattr(error, 'msg', error)}). Write "
            'one in the script\'s variables, in quotes, as in --result "total >= 10".'
        ) from None
    statement = syntax.written(ast.unparse(ast.parse(text.strip(), mode="eval")), loop)
    assert isinstance(statement, ast.Expr)
    return statement.value


def _calls_or_binds(node: ast.AST, but: str) -> bool:
    calls = (it for it in ast.walk(node) if isinstance(it, ast.Call | ast.NamedExpr))
    return any(not ast.unparse(call).startswith(f"{but}(") for call in calls)


def _of_comprehension(
    site: Site, loop: syntax.Comprehension, result: ast.expr | None, where: str
) -> Pass:
    if len(loop.generators) > 1:
        raise UnsupportedError(
            f"The comprehension at {where} has more than one `for`. Write the trials as a loop."
        )
    (each,) = loop.generators
    item = loop.value if isinstance(loop, ast.DictComp) else loop.elt
    if each.ifs:
        test = ast.BoolOp(ast.And(), each.ifs) if each.ifs[1:] else each.ifs[0]
        counting = isinstance(item, ast.Constant) and item.value == 1
        otherwise = ast.Constant(False if counting else None)
        item = syntax.placed(
            ast.IfExp(test, ast.Constant(True) if counting else item, otherwise), loop
        )
    if result is None or ast.dump(result) == ast.dump(item):
        # In the body, the item is checked for what it leaves to the next one.
        held = syntax.placed(ast.Name("_item", ast.Load()), item)
        return Pass([syntax.assignment("_item", item)], held, item)
    body = [syntax.assignment("result", item)]
    # As after one pass of a loop, the list or the sum holds that pass alone.
    match site.statement:
        case ast.Assign([ast.Name(name)], value) if name in syntax.mentioned(result) - {"result"}:
            if value is loop and isinstance(loop, ast.ListComp) and not each.ifs:
                body.append(syntax.written(f"{name} = [result]", loop))
            elif ast.unparse(value).startswith("sum(") and getattr(value, "args", 0) == [loop]:
                body.append(syntax.written(f"{name} = result or 0", loop))
            else:
                raise GameError(
                    f"{name} is made from all the trials at {where}. Leave out --result, or write "
                    'it in terms of one item, called result, as in --result "result > 3".'
                )
    return Pass(body, result)


def _drop_final_jumps(body: list[ast.stmt]) -> None:
    """A break or continue with nothing after it makes no difference to one pass."""
    if body and isinstance(last := body[-1], ast.Break | ast.Continue):
        body[-1] = ast.copy_location(ast.Pass(), last)
    elif body and isinstance(last := body[-1], ast.If):
        _drop_final_jumps(last.body)
        _drop_final_jumps(last.orelse)


def _unshare_rows(site: Site, taken: Pass) -> Pass:
    """Where a pass fills `results[i]` of a blank array or list, give it one with a single row."""
    match site.loop:
        case ast.For(ast.Name(index), ast.Call(ast.Name("range"), [trials])):
            if index in syntax.bound(taken.body):
                return taken
        case _:
            return taken
    nodes = [node for part in (*taken.body, taken.result) for node in ast.walk(part)]
    for name, (statement, blank) in _blanks(site.before, ast.unparse(trials)).items():
        subscripts = (node for node in nodes if isinstance(node, ast.Subscript))
        rows = [node for node in subscripts if ast.unparse(node) == f"{name}[{index}]"]
        if rows and len(rows) == sum(getattr(node, "id", "") == name for node in nodes):
            for row in rows:
                row.value = syntax.placed(ast.Name(f"{name}_{index}", ast.Load()), row.value)
                row.slice = syntax.placed(ast.Constant(0), row.slice)
            made = syntax.written(f"_blank_{name} = {blank}", statement)
            site.before.insert(site.before.index(statement), made)
            taken.body.insert(
                0, syntax.written(f"{name}_{index} = _blank_{name}.copy()", site.loop)
            )
    return taken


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
                text = ast.unparse(call)
                blank = re.sub(rf"^([\w.]+\(\(?){re.escape(trials)}(?=[,)])", r"\g<1>1", text)
                found |= {name: (node, blank)} if blank != text else {}
    return found


def jumps(body: list[ast.stmt]) -> Iterator[tuple[list[ast.stmt], ast.stmt]]:
    """Each break and continue of the trials loop itself, with the block that holds it."""
    for node in body:
        if isinstance(node, ast.Break | ast.Continue):
            yield body, node
        elif isinstance(node, ast.For | ast.While):
            yield from jumps(node.orelse)
        elif not isinstance(node, syntax.Function | ast.ClassDef):
            for block in syntax.blocks(node):
                yield from jumps(block)


def pruned(body: list[ast.stmt], keep: Callable[[ast.stmt], bool]) -> list[ast.stmt]:
    """The statements to `keep`, with the ifs and loops among them pruned in turn."""
    kept = [node for node in body if keep(node)]
    for at, node in enumerate(kept):
        if isinstance(node, ast.If | ast.For | ast.While):
            kept[at] = smaller = copy.copy(node)
            smaller.body = pruned(node.body, keep) or [ast.copy_location(ast.Pass(), node.body[0])]
            smaller.orelse = pruned(node.orelse, keep)
    return kept

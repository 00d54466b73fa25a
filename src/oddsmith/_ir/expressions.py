"""Compiles expressions and assignment targets, in Python's order of evaluation."""

import __future__

import ast
import operator
from collections.abc import Sequence

from oddsmith._host.bytecode import codes_within
from oddsmith._ir.builder import Builder
from oddsmith._ir.instructions import (
    NONE,
    Block,
    Const,
    Op,
    Operand,
    Register,
    Unsupported,
    apply,
    spread,
)
from oddsmith._ir.source import Definition
from oddsmith._ir.syntax import parameters

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.MatMult: "matmul",
    ast.Mod: "mod",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Pow: "pow",
    ast.BitXor: "xor",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitOr: "or",
    ast.BitAnd: "and",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.USub: "neg",
    ast.UAdd: "pos",
    ast.Invert: "invert",
}

_REFLECTIVE = (locals, globals, eval, exec, breakpoint)


def function_of(op: ast.AST, in_place: bool = False) -> Const:
    return Const(getattr(operator, f"__{'i' * in_place}{OPERATORS[type(op)]}__"))


class Expressions(Builder):
    def value(self, node: ast.expr | None) -> Operand:
        if node is None:
            return NONE
        outer, self.line = self.line, node.lineno
        known = self.builtin(node)
        if any(known is function for function in _REFLECTIVE):
            raise Unsupported(f"{ast.unparse(node)}()")
        result = self.expression(node) if known is None else Const(known)
        self.line = outer
        return result

    def expression(self, node: ast.expr) -> Operand:
        value, compute = self.value, self.compute
        match node:
            case ast.Constant(constant):
                return Const(constant)
            case ast.Name(name):
                return self.load(name)
            case ast.NamedExpr(ast.Name(name), source):
                self.store(name, result := value(source))
                return result
            case ast.BinOp(left, op, right):
                return compute(Op.BINARY, function_of(op), value(left), value(right))
            case ast.UnaryOp(ast.Not(), operand):
                return compute(Op.NOT, value(operand))
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return Const(-number)
            case ast.UnaryOp(op, operand):
                return compute(Op.UNARY, function_of(op), value(operand))
            case ast.BoolOp() | ast.Compare() | ast.IfExp():
                return self._conditional(node)
            case ast.Attribute(_, "_getframe" | "currentframe" as name):
                raise Unsupported(name)
            case ast.Attribute(owner, name):
                return compute(Op.ATTRIBUTE, value(owner), Const(name))
            case ast.Subscript(container, key):
                return compute(Op.ITEM, value(container), value(key))
            case ast.Slice(start, stop, step):
                return compute(Op.SLICE, value(start), value(stop), value(step))
            case ast.List(items):
                return self._list(items)
            case ast.Tuple(items):
                return self._tuple(items)
            case ast.Set(items):
                return self._set(items)
            case ast.Dict(keys, values):
                return self._dict(keys, values)
            case ast.JoinedStr(parts):
                return compute(Op.JOIN, *map(value, parts))
            case ast.FormattedValue(item, conversion, layout):
                convert = Const({"s": str, "r": repr, "a": ascii}.get(chr(max(conversion, 0))))
                operands = value(item), convert, value(layout) if layout else Const("")
                return compute(Op.FORMAT, *operands, Const(self.span(item)))
            case ast.Lambda():
                return self.define(node)
            case ast.Call():
                return self._call(node)
        raise Unsupported(f"`{ast.unparse(node)}` as a value")

    def test(self, node: ast.expr, yes: Block, no: Block) -> None:
        """Branch on the truth of an expression."""
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                self.test(operand, no, yes)
            case ast.BoolOp(op, [*firsts, last]):
                for operand in firsts:
                    more = Block()
                    self.test(operand, *((more, no) if isinstance(op, ast.And) else (yes, more)))
                    self.begin(more)
                self.test(last, yes, no)
            case ast.Constant(constant):
                self.jump(yes if constant else no)
            case _:
                self.end(Op.BRANCH, self.value(node), to=(yes, no))

    def proceed_if(self, condition: Operand, otherwise: Block, wanted: bool = True) -> None:
        more = Block()
        self.end(Op.BRANCH, condition, to=(more, otherwise) if wanted else (otherwise, more))
        self.begin(more)

    def _conditional(self, node: ast.BoolOp | ast.Compare | ast.IfExp) -> Operand:
        result, done = self.temporary(), Block()
        if isinstance(node, ast.IfExp):
            self.test(node.test, yes := Block(), no := Block())
            for block, part in ((yes, node.body), (no, node.orelse)):
                self.begin(block)
                self.emit(Op.MOVE, result, self.value(part))
                self.jump(done)
        elif isinstance(node, ast.BoolOp):
            for part in node.values:
                self.emit(Op.MOVE, result, self.value(part))
                if part is not node.values[-1]:
                    self.proceed_if(result, done, isinstance(node.op, ast.And))
        else:
            left = self.value(node.left)
            for op, part in zip(node.ops, node.comparators):
                answer = self.compare(op, left, left := self._searched(op, part))
                if len(node.ops) == 1:
                    return answer
                self.emit(Op.MOVE, result, answer)
                if part is not node.comparators[-1]:
                    self.proceed_if(result, done)
        self.enter(done)
        return result

    def _searched(self, op: ast.cmpop, node: ast.expr) -> Operand:
        if isinstance(op, ast.In | ast.NotIn) and isinstance(node, ast.List | ast.Set):
            if constants := _constants(node.elts):
                return Const(constants if isinstance(node, ast.List) else frozenset(constants))
        return self.value(node)

    def compare(self, op: ast.cmpop, left: Operand, right: Operand) -> Register:
        if isinstance(op, ast.In | ast.NotIn):
            answer = self.call(Const(operator.contains), right, left)
        elif isinstance(op, ast.Is | ast.IsNot):
            answer = self.compute(Op.IS, left, right)
        else:
            return self.compute(Op.BINARY, function_of(op), left, right)
        return self.compute(Op.NOT, answer) if isinstance(op, ast.NotIn | ast.IsNot) else answer

    def _list(self, items: Sequence[ast.expr]) -> Register:
        if not any(isinstance(item, ast.Starred) for item in items):
            return self.compute(Op.LIST, *map(self.value, items))
        result = self.compute(Op.LIST)
        for item in items:
            if isinstance(item, ast.Starred):
                self.call(Const(spread), result, self.value(item.value))
            else:
                self.emit(Op.APPEND, None, result, self.value(item))
        return result

    def _tuple(self, items: Sequence[ast.expr]) -> Operand:
        if (constants := _constants(items)) is not None:
            return Const(constants)
        if any(isinstance(item, ast.Starred) for item in items):
            return self.call(Const(tuple), self._list(items))
        return self.compute(Op.TUPLE, *map(self.value, items))

    def _set(self, items: Sequence[ast.expr]) -> Operand:
        if constants := _constants(items):
            # Python starts from a constant frozenset, whose history decides the set's order.
            pool = (value for code in codes_within(self.code) for value in code.co_consts)
            wanted = set(map(repr, constants))
            for value in pool if len(items) > 2 else ():
                if type(value) is frozenset and set(map(repr, value)) == wanted:
                    return self.call(Const(set), Const(value))
        result = self.call(Const(set))
        for item in items:
            if isinstance(item, ast.Starred):
                self.call(Const(set.update), result, self.value(item.value))
            else:
                self.emit(Op.ADD, None, result, self.value(item), NONE)
        return result

    def _dict(self, keys: Sequence[ast.expr | None], values: Sequence[ast.expr]) -> Register:
        names = [k.value for k in keys if type(k) is ast.Constant and type(k.value) is str]
        if len(set(names)) == len(keys):
            return self.call(Const(dict), *map(self.value, values), keywords=tuple(names))
        result = self.call(Const(dict))
        for key, value in zip(keys, values):
            if key is None:
                self.emit(Op.ATTRIBUTE, self.temporary(), other := self.value(value), Const("keys"))
                self.call(Const(dict.update), result, other)
            else:
                self.emit(Op.SET_ITEM, None, result, self.value(key), self.value(value))
        return result

    def _call(self, node: ast.Call) -> Operand:
        function = self.value(node.func)
        if isinstance(function, Const) and not node.args:
            if function.value is vars or function.value is dir:
                raise Unsupported(f"{ast.unparse(node)}")
            if function.value is super and "__class__" in self.scope and self.parameters:
                return self.call(function, self.load("__class__"), self.load(self.parameters[0]))
        names = tuple(word.arg for word in node.keywords if word.arg)
        if len(names) == len(node.keywords) and ast.Starred not in map(type, node.args):
            given = [*node.args, *(word.value for word in node.keywords)]
            return self.call(function, *map(self.value, given), keywords=names)
        alone = node.args[0] if len(node.args) == 1 else None
        arguments = (
            self.value(alone.value) if isinstance(alone, ast.Starred) else self._list(node.args)
        )
        groups = [
            self._named({word.arg: word.value}) if word.arg else self.value(word.value)
            for word in node.keywords
        ]
        return self.call(Const(apply), function, arguments, *groups)

    def _named(self, values: dict[str, ast.expr]) -> Operand:
        if not values:
            return NONE
        return self.call(Const(dict), *map(self.value, values.values()), keywords=tuple(values))

    def define(self, node: Definition) -> Register:
        """The function object, before any decorator."""
        arguments = node.args
        defaults = self._tuple(arguments.defaults) if arguments.defaults else NONE
        pairs = zip(arguments.kwonlyargs, arguments.kw_defaults)
        keywords = self._named({each.arg: default for each, default in pairs if default})
        hints = {each.arg: each.annotation for each in parameters(arguments)}
        hints["return"] = getattr(node, "returns", None)
        as_text = self.code.co_flags & __future__.annotations.compiler_flag
        annotations = {
            name: ast.copy_location(ast.Constant(ast.unparse(hint)), hint) if as_text else hint
            for name, hint in hints.items()
            if hint
        }
        return self.closure(node, defaults, keywords, self._named(annotations))

    def assign(self, target: ast.expr, value: Operand) -> None:
        match target:
            case ast.Name(name):
                self.store(name, value)
            case ast.Attribute(owner, name):
                self.emit(Op.SET_ATTRIBUTE, None, self.value(owner), Const(name), value)
            case ast.Subscript(container, key):
                self.emit(Op.SET_ITEM, None, self.value(container), self.value(key), value)
            case ast.Starred(inner):
                self.assign(inner, value)
            case ast.Tuple(parts) | ast.List(parts):
                star = next((i for i, p in enumerate(parts) if isinstance(p, ast.Starred)), None)
                items = self.compute(Op.UNPACK, value, Const(len(parts)), Const(star))
                taken = [self.compute(Op.PART, items, Const(i)) for i in range(len(parts))]
                for part, item in zip(parts, taken):
                    self.assign(part, item)


def _constants(items: Sequence[ast.expr]) -> tuple[object, ...] | None:
    try:
        values = tuple(map(ast.literal_eval, items))
        hash(values)
    except (ValueError, TypeError):
        return None
    return values

"""Compiles statements."""

import ast
import operator
from collections.abc import Callable, Iterable

from oddsmith._frozen import frozen
from oddsmith._ir.expressions import function_of
from oddsmith._ir.instructions import (
    NONE,
    UNBOUND,
    Block,
    Const,
    Op,
    Operand,
    Register,
    Unsupported,
    context_methods,
)
from oddsmith._ir.loops import Loops
from oddsmith._ir.syntax import at, bound_names, function, own_nodes, scratch_variables


@frozen
class _Exits:
    """Where `break` and `continue` lead."""

    leave: Block
    again: Block


@frozen
class _Cleanup:
    """Code that runs on every way out of a `try` or a `with`, and the handlers around it."""

    emit: Callable[[], None]
    handler: Block | None
    handling: Register | None


class Statements(Loops):
    _around: tuple[_Exits | _Cleanup, ...] = ()

    def suite(self, statements: Iterable[ast.stmt]) -> None:
        for statement in statements:
            self.line = statement.lineno
            self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Expr(ast.Yield() | ast.YieldFrom() as value):
                self._yield(value)
            case ast.Expr(value):
                self.value(value)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if _pair_up(targets, values):
                copies = [self.compute(Op.MOVE, self.value(each)) for each in values]
                for target, copy in zip(targets, copies):
                    self.assign(target, copy)
            case ast.Assign(targets, value):
                result = self.value(value)
                result = self.compute(Op.MOVE, result) if len(targets) > 1 else result
                for target in targets:
                    self.assign(target, result)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, self.value(value))
            case ast.AugAssign():
                self._augmented(node)
            case ast.Delete(targets):
                self._delete(targets)
            case ast.If(test, body, otherwise):
                self.test(test, yes := Block(), no := Block())
                self.begin(yes)
                self.suite(body)
                self.jump(done := Block())
                self.begin(no)
                self.suite(otherwise)
                self.enter(done)
            case ast.While() | ast.For():
                self._loop(node)
            case ast.Break() | ast.Continue():
                exits = self._unwind(returning=False)
                assert exits
                self.jump(exits.leave if isinstance(node, ast.Break) else exits.again)
            case ast.Return(returned):
                result = self.compute(Op.MOVE, self.value(returned))
                self._unwind(returning=True)
                self.end(Op.RETURN, result)
            case ast.Raise(None) if self.handling:
                self.end(Op.RAISE, self.handling, UNBOUND)
            case ast.Raise(ast.expr() as error, cause):
                self.end(Op.RAISE, self.value(error), self.value(cause) if cause else UNBOUND)
            case ast.Assert(test, message) if __debug__:
                self.test(test, done := Block(), no := Block())
                self.begin(no)
                failure = self.call(
                    Const(AssertionError), *map(self.value, filter(None, [message]))
                )
                self.end(Op.RAISE, failure, UNBOUND)
                self.begin(done)
            case ast.Try():
                self._try(node)
            case ast.With(items, body):
                self._with(items, body)
            case ast.Match():
                self._match(node)
            case ast.FunctionDef(name) if name in self.scope:
                decorators = list(map(self.value, node.decorator_list))
                made = self.define(node)
                for decorator in reversed(decorators):
                    made = self.call(decorator, made)
                self.store(name, made)
            case ast.ClassDef(name) if name in self.scope:
                helper = function("<class>", [], [at(node, ast.Nonlocal([name])), node])
                self.emit(Op.FOREIGN, None, self.closure(helper))
            case ast.Import() | ast.ImportFrom():
                self._bind(node, lambda result: [node, result])
            case ast.Pass() | ast.Global() | ast.Nonlocal() | ast.AnnAssign() | ast.Assert():
                pass
            case _:
                raise Unsupported(f"`{ast.unparse(node).splitlines()[0]}`")

    def _yield(self, node: ast.Yield | ast.YieldFrom) -> None:
        if (self.handler or self.handling) and not self.hints.endless:
            # Python would run the handlers when the generator is closed or collected.
            raise Unsupported("yield inside try or with")
        if isinstance(node, ast.YieldFrom):
            name, source = self.temporary(), node.value
            if not isinstance(source, ast.Call | ast.GeneratorExp):
                self.delegations.add(self.span(node))
            self.scope[name] = name
            body = ast.Expr(ast.Yield(ast.Name(name, ast.Load())))
            self._loop(at(node, ast.For(ast.Name(name, ast.Store()), source, [body], [])))
            del self.scope[name]
        else:
            self.end(Op.YIELD, self.value(node.value), to=(after := Block(),))
            self.begin(after)

    def _augmented(self, node: ast.AugAssign) -> None:
        def updated(old: Operand) -> Register:
            step = self.value(node.value)
            for loop in self.loops:
                if loop.scratch and loop.iterator:
                    self.emit(Op.COMMUTES, None, loop.iterator, old, step)
            return self.compute(Op.BINARY, function_of(node.op, True), old, step)

        target = node.target
        if isinstance(target, ast.Name):
            self.store(target.id, updated(self.load(target.id)))
            return
        owner = self.value(target.value)
        if isinstance(target, ast.Attribute):
            key: Operand = Const(target.attr)
            get, put = Op.ATTRIBUTE, Op.SET_ATTRIBUTE
        else:
            key, get, put = self.value(target.slice), Op.ITEM, Op.SET_ITEM
        self.emit(put, None, owner, key, updated(self.compute(get, owner, key)))

    def _delete(self, targets: Iterable[ast.expr]) -> None:
        for target in targets:
            match target:
                case ast.Name(name) if name in self.scope:
                    self.load(name)
                    self.store(name, UNBOUND)
                case ast.Attribute(owner, name):
                    self.call(Const(delattr), self.value(owner), Const(name))
                case ast.Subscript(container, key):
                    self.call(Const(operator.delitem), self.value(container), self.value(key))
                case ast.Tuple(parts) | ast.List(parts):
                    self._delete(parts)
                case _:
                    raise Unsupported("del on a global")

    def _loop(self, node: ast.While | ast.For) -> None:
        done, leave, span = Block(), Block(), self.span(node)
        counter = self.counter(node.iter) if isinstance(node, ast.For) else None
        iterable: Operand = NONE
        if isinstance(node, ast.While):
            loop = self.new_loop(span, None, [node.test, *node.body])
            parts = own_nodes(node.test)
            if ast.Mod not in map(type, parts):
                loop.tested = frozenset(part.id for part in parts if isinstance(part, ast.Name))
        elif counter:
            loop = self.new_loop(span, None, node.body)
        else:
            loop = self.new_loop(span, self.temporary(f"the loop at line {node.lineno}"), node.body)
            iterable = self.value(node.iter)
            if not loop.once and self.builtin(getattr(node.iter, "func", node.iter)) is not range:
                loop.scratch = scratch_variables(node)
            if loop.scratch:
                iterable = self.compute(Op.TRAVERSE, iterable, Const(loop), Const(loop.draws))
        with self.looping(loop, iterable, done) as again:
            if isinstance(node, ast.While):
                self.test(node.test, body := Block(), done)
                self.begin(body)
            elif counter:
                self.assign(node.target, counter[0])
                self.emit(Op.BINARY, counter[0], Const(operator.add), *counter)
            else:
                self.next_item(loop, node.target, done)
            outer, self._around = self._around, (*self._around, _Exits(leave, again))
            self.suite(node.body)
            self._around, self.line = outer, node.lineno
        self.begin(done)
        if loop.scratch and loop.iterator:
            self.emit(Op.FINISH, None, loop.iterator, NONE, Const(False))
        self.suite(node.orelse)
        self.enter(leave)

    def _unwind(self, returning: bool) -> _Exits | None:
        """Emit the cleanups on the way out of the innermost loop, or of the function."""
        saved, found = (self._around, self.handler, self.handling, self.line), None
        while self._around and not found:
            *outer, inner = self._around
            self._around = tuple(outer)
            if isinstance(inner, _Cleanup):
                self.handler, self.handling = inner.handler, inner.handling
                self.enter(Block())
                inner.emit()
            elif not returning:
                found = inner
        self._around, self.handler, self.handling, self.line = saved
        return found

    def _protected(
        self,
        body: Callable[[], None],
        cleanup: Callable[[], None],
        failed: Callable[[Register, Block], None] | None = None,
    ) -> None:
        """Emit `cleanup` after `body`. After an exception, emit `failed` instead if it is given.

        The exception is then raised again, unless `failed` jumps to the block that it is given.
        """
        outer, handling, handler, done = self._around, self.handling, Block(), Block()
        self._around += (_Cleanup(cleanup, self.handler, handling),)
        with self.guarded(handler):
            body()
        self._around = outer
        cleanup()
        self.jump(done)
        error = self.handling = handler.caught = self.temporary()
        self.begin(handler)
        failed(error, done) if failed else cleanup()
        self.handling = handling
        self.end(Op.RAISE, error, UNBOUND)
        self.begin(done)

    def _try(self, node: ast.Try) -> None:
        def catching() -> None:
            if not node.handlers:
                return self.suite(node.body)
            handling, handler, done = self.handling, Block(), Block()
            with self.guarded(handler):
                self.suite(node.body)
            self.suite(node.orelse)
            self.jump(done)
            error = self.handling = handler.caught = self.temporary()
            self.begin(handler)
            for clause in node.handlers:
                self._except(clause, error, done)
            self.handling = handling
            self.end(Op.RAISE, error, UNBOUND)
            return self.begin(done)

        if node.finalbody:
            self._protected(catching, lambda: self.suite(node.finalbody))
        else:
            catching()

    def _except(self, clause: ast.ExceptHandler, error: Register, done: Block) -> None:
        other, self.line = Block(), clause.lineno
        if clause.type:
            self.proceed_if(self.compute(Op.CATCHES, error, self.value(clause.type)), other)
        if name := clause.name:
            self.store(name, error)
            self._protected(lambda: self.suite(clause.body), lambda: self.store(name, UNBOUND))
        else:
            self.suite(clause.body)
        self.jump(done)
        self.begin(other)

    def _with(self, items: list[ast.withitem], body: list[ast.stmt]) -> None:
        if not items:
            return self.suite(body)
        manager = self.compute(Op.MOVE, self.value(items[0].context_expr))
        methods = self.call(Const(context_methods), self.call(Const(type), manager))
        entered = self.call(self.compute(Op.PART, methods, Const(-2)), manager)

        def inside() -> None:
            if target := items[0].optional_vars:
                self.assign(target, entered)
            self._with(items[1:], body)

        def leave(*details: Operand) -> Register:
            return self.call(self.compute(Op.PART, methods, Const(-1)), manager, *details)

        def cleanup() -> None:
            leave(NONE, NONE, NONE)

        def failed(error: Register, done: Block) -> None:
            trace = self.compute(Op.ATTRIBUTE, error, Const("__traceback__"))
            self.proceed_if(leave(self.call(Const(type), error), error, trace), done, False)

        return self._protected(inside, cleanup, failed)

    def _match(self, node: ast.Match) -> None:
        subject, done = self.compute(Op.MOVE, self.value(node.subject)), Block()
        for case in node.cases:
            self._pattern(case.pattern, subject, other := Block())
            if case.guard:
                self.test(case.guard, more := Block(), other)
                self.begin(more)
            self.suite(case.body)
            self.jump(done)
            self.begin(other)
        self.enter(done)

    def _pattern(self, pattern: ast.pattern, subject: Register, other: Block) -> None:
        match pattern:
            case ast.MatchValue(value):
                self.proceed_if(self.compare(ast.Eq(), subject, self.value(value)), other)
            case ast.MatchSingleton(value):
                self.proceed_if(self.compare(ast.Is(), subject, Const(value)), other)
            case ast.MatchAs(inner, name):
                if inner:
                    self._pattern(inner, subject, other)
                if name:
                    self.store(name, subject)
            case ast.MatchOr(patterns):
                matched = Block()
                for each in patterns:
                    self._pattern(each, subject, failed := Block())
                    self.jump(matched)
                    self.begin(failed)
                self.jump(other)
                self.begin(matched)
            case _:

                def matching(result: ast.stmt) -> list[ast.stmt]:
                    case = ast.match_case(pattern, None, [result])
                    return [at(pattern, ast.Match(ast.Name(".0", ast.Load()), [case]))]

                self._bind(pattern, matching, subject, other)

    def _bind(
        self,
        node: ast.AST,
        body: Callable[[ast.stmt], list[ast.stmt]],
        subject: Operand = NONE,
        failed: Block | None = None,
    ) -> None:
        """Have Python run an import or a pattern, given the statement that returns its names."""
        names = sorted(bound_names(node))
        result = ast.Return(ast.Tuple([ast.Name(name, ast.Load()) for name in names], ast.Load()))
        helper = self.closure(function("<binding>", [".0"], body(at(node, result))))
        values = self.compute(Op.FOREIGN, helper, subject)
        if failed:
            self.proceed_if(self.compute(Op.IS, values, NONE), failed, False)
        for place, name in enumerate(names):
            self.store(name, self.compute(Op.PART, values, Const(place)))


def _pair_up(targets: list[ast.expr], values: list[ast.expr]) -> bool:
    return len(targets) == len(values) and ast.Starred not in map(type, [*targets, *values])

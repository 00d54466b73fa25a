"""From `--once LINE --result EXPR` to a game."""

import ast
import builtins
import copy
import re
from collections.abc import Iterator
from typing import Any

from oddsmith._errors import GameError, UnsupportedError
from oddsmith._rules.chance import Game
from oddsmith._rules.signature import near_match
from oddsmith._scripts import choosing, syntax
from oddsmith._scripts.choosing import named, variables_changed, variables_read
from oddsmith._scripts.effects.calls import STARS
from oddsmith._scripts.effects.heap import ASKS, BARRED, DRAWS, ORDER, Effects, Kind, Place, Thing
from oddsmith._scripts.effects.walk import Step
from oddsmith._scripts.files import Script
from oddsmith._scripts.once import building, carrying
from oddsmith._scripts.once.locating import header_of, locate
from oddsmith._scripts.once.passes import jumps, pruned, read_pass
from oddsmith._scripts.running import compiled, run
from oddsmith._scripts.suggesting import Survey, takes_rng


class OnePass:
    """The play that one pass of a loop makes."""

    def __init__(self, script: Script, line: int, function: str | None, result: str | None) -> None:
        self.script, self.walk, self.main = script, script.walk, script.main.scope
        self.site = site = locate(script, line)
        self.where = f"{script.path}, line {line}"
        self.notes: list[str] = []
        if function is not None and function != getattr(site.host, "name", None):
            raise GameError(f"Line {line} is not in {function}. Leave out :{function}.")
        if result is None and isinstance(site.loop, ast.For | ast.While):
            guess = Survey(script).results(site.loop)[0]
            raise GameError(f'--once needs the result of a pass too. Add --result "{guess}".')
        self.taken = read_pass(site, result, self.where)
        self.scope = Thing(Kind.SCOPE, node=site.host, parent=self.main) if site.host else self.main
        self.scopes = [*script.scopes, self.scope]
        self.arguments: list[Step] = []
        self.setup = self._in_function(site.host) if site.host else script.steps(site.before)
        self.play = Step(self._whole(self.taken.body), self.scope)
        self.ending = Step(syntax.placed(ast.Return(self.taken.result), site.loop), self.scope)
        self.header = Step(header_of(site), self.scope)
        game = (self.main, site.host.name) if site.host else None
        self.walk.study([*self.setup, self.header, self.play, self.ending], game)

    def _whole(self, body: list[ast.stmt]) -> ast.With:
        """Statements as one statement, for the walk alone."""
        return syntax.placed(ast.With([], body), self.site.statement)

    def _in_function(self, host: ast.FunctionDef) -> list[Step]:
        """The whole file, then the call of the function and its statements before the loop."""
        statements = self.script.main.statements()
        defaults = syntax.defaults(host.args)
        at = statements.index(host)
        statements[at:at] = [syntax.assignment(f"_default_{n}", it) for n, it in defaults.items()]
        for name in syntax.parameters(host.args):
            # Any other value comes from the command line, so it is at most a list of lists.
            literal = isinstance(defaults.get(name, ast.Constant(0)), ast.Constant)
            value = "[[]]" if literal else f"_default_{name}"
            self.arguments.append(Step(syntax.written(f"{name} = {value}", host), self.scope))
        if takes_rng(host):
            self.arguments[0].node = syntax.written("rng = None", host)
            self.walk.put(self.scope, "rng", {self.walk.library("random.Random()")})
        before = [Step(node, self.scope) for node in self.site.before]
        return [*self.script.steps(statements), *self.arguments, *before]

    def game(self) -> Game:
        """Check the pass, run the set-up that it needs, and compile it."""
        self._check_result()
        self._prune()
        whole = Effects()
        whole.then(self.play.effects)
        whole.then(self.ending.effects)
        self._check_pass(whole)
        shuffled = {it for it in whole.settled - whole.reads if it[1] == ORDER}
        needed = variables_read(whole)
        if self.site.host:
            needed |= {(self.main, f"_default_{n}") for n in syntax.defaults(self.site.host.args)}
        choice = choosing.choose(
            self.walk,
            self.setup,
            self.scopes,
            needed,
            reshuffled=[(s, name) for s, name in needed if _only(s.fields[name], shuffled)],
            supplies=self._supplies,
        )
        self._check_sweeps(choice)
        warnings = list(
            carrying.check_independent(self.walk, self.play, self.scopes, choice, self.where)
        )
        function, once = self._define(choice)
        namespace = run(self.script, once)
        made: dict[str, Any] = {}
        exec(compiled(self.script.main, function), namespace, made)
        self.notes = [*self._account(choice, whole), *self.notes, *warnings]
        game: Game = made[function.name]
        return game

    def _check_result(self) -> None:
        known = {*self.main.fields, *self.scope.fields}
        for name in sorted(syntax.mentioned(self.taken.result) - syntax.bound([self.taken.result])):
            if name not in known and not hasattr(builtins, name) and not self.main.fields[STARS]:
                raise GameError(
                    f"--result uses {name}, which is not set in or before the loop at "
                    f"{self.where}.{near_match(name, filter(str.isidentifier, known))}"
                )

    def _prune(self) -> None:
        """Keep the statements that the result depends on. The rest is the script's bookkeeping."""
        needed = variables_read(self.ending.effects)
        log = dict(self.walk.log)
        conditions = self.site.host is not None and takes_rng(self.site.host)

        def keep(node: ast.stmt) -> bool:
            effects = log[node]
            return bool(
                variables_changed(self.walk, effects, self.scopes) & needed
                or any(jumps([node]))
                or any(isinstance(part, ast.Raise) for part in syntax.in_scope([node]))
                or effects.configures
                or (conditions and effects.deed(DRAWS))  # It may call rng.given().
            )

        known = -1
        while known != len(needed):
            known = len(needed)
            self.play.node = self._whole(pruned(self.taken.body, keep))
            self.walk.study([self.play])
            for node in syntax.in_scope([self.play.node]):
                if isinstance(node, ast.stmt):
                    needed |= variables_read(self.walk.log.get(node, Effects()))

    @property
    def _body(self) -> list[ast.stmt]:
        assert isinstance(self.play.node, ast.With)
        return self.play.node.body

    def _check_pass(self, whole: Effects) -> None:
        varying = variables_changed(self.walk, self.header.effects, self.scopes)
        if index := varying & variables_read(whole):
            raise GameError(
                f"The passes of the loop at {self.where} are not the same play: the result depends "
                f"on {named(index)}, which differs from one to the next. Give --once the line of a "
                "loop that only repeats, or write one play as a function."
            )
        self.notes += choosing.check_quiet(whole)
        if not whole.deed(DRAWS):
            self.notes.append("Warning: this result does not depend on any random draw.")
        for node in syntax.in_scope(self._body):
            if isinstance(node, ast.Try) and node.finalbody and any(jumps([node])):
                raise UnsupportedError(
                    f"--once cannot end a pass inside the try with a finally at line {node.lineno}."
                    " Write one play as a function."
                )

    def _supplies(self, step: Step, variables: set[Place]) -> bool:
        """Whether the caller gives these values: parameters, inputs and an outer loop's own."""
        if step in self.arguments:
            return all(it in step.effects.settled for it in variables)
        plain = all(scope is self.scope for scope, _ in variables)
        if step.node not in self.site.sweeps:
            asked = step.effects.deed(*BARRED)
            return (
                plain and bool(asked and asked.what == ASKS) and isinstance(step.node, ast.Assign)
            )
        within = {it for it in step.effects.writes if it[0].kind is not Kind.SCOPE}
        if not plain or self.walk.variables(within, self.scopes) & variables:
            raise _changed_between(step, variables)
        return True

    def _check_sweeps(self, choice: choosing.Choice) -> None:
        """Refuse an outer loop whose `n += 1` precedes the trials, where `n=5` would mean 6."""
        for step, given in choice.supplied.items():
            if isinstance(loop := step.node, ast.For | ast.While):
                own = syntax.bound([loop.target if isinstance(loop, ast.For) else loop.test])
                later = self.setup[self.setup.index(step) :]
                changed = given & set().union(*(choice.steps.get(it, ()) for it in later))
                if stepped := {place for place in changed if place[1] not in own}:
                    raise _changed_between(step, stepped)

    def _define(self, choice: choosing.Choice) -> tuple[ast.FunctionDef, dict[Step, set[Place]]]:
        """The play's function, and the steps that are run once, before it is defined."""
        site, host = self.site, self.site.host
        supplied = {name: step for step, given in choice.supplied.items() for _, name in given}
        inner = [step for step in choice.steps if host and step.scope is self.scope]
        outer = [step for step in choice.steps if step not in inner]
        play = [*inner, self.play, self.ending]
        moved, local = building.steps_to_move(
            self.walk, outer, play, self.main, self.scopes, set() if host else set(supplied)
        )
        self._check_movable(moved, play, local, supplied)
        building.check_spelt_out([*outer, *play], local)
        ending = self.ending.node
        body = copy.deepcopy(self._body)
        for block, node in list(jumps(body)):
            block[block.index(node)] = syntax.written(ast.unparse(ending), node)
        statements = [step.node for step in (*moved, *inner)]
        altered = self.walk.variables(
            (it for step in play for it in step.effects.writes if it[0].kind is not Kind.SCOPE),
            self.scopes,
        )
        once = {step: choice.steps[step] for step in outer if step not in moved}
        for name in (name for name in supplied if (self.scope, name) in altered):
            statements.insert(0, syntax.written(f"{name} = _deepcopy({name})", site.statement))
            importing = syntax.written("from copy import deepcopy as _deepcopy", ending)
            once[Step(importing, self.main)] = set()
        for name in (name for name, step in supplied.items() if _is_typed_text(step.node)):
            # The command line would hand over the number 1, where the script expects "1".
            statements.insert(0, syntax.written(f"{name} = f'{{{name}}}'", site.statement))
        name = host.name if host else re.sub(r"\W|^(?=\d)", "_", self.script.path.stem)
        function = building.define(
            name, self._signature(supplied), [*statements, *body, ending], local, site.statement
        )
        return function, once

    def _check_movable(
        self, moved: list[Step], play: list[Step], local: set[str], supplied: dict[str, Step]
    ) -> None:
        host = self.site.host
        if host:
            used = local.union(*(syntax.mentioned(step.node) for step in moved))
            if shared := used & syntax.local_names(host):
                raise building.clash(shared, host)
        for step in (*moved, *play[:-2]):
            earlier = {
                name
                for name in syntax.bound([step.node]) & supplied.keys()
                if self.setup.index(step) < self.setup.index(supplied[name])
            }
            leaves = any(isinstance(node, ast.Return) for node in syntax.in_scope([step.node]))
            default = any(name.startswith("_default_") for name in syntax.bound([step.node]))
            if earlier or leaves or default or any(jumps([step.node])):
                raise UnsupportedError(
                    f"--once cannot repeat the set-up at {self.script.path}, line "
                    f"{step.node.lineno}, in each play. Write one play as a function."
                )

    def _signature(self, supplied: dict[str, Step]) -> ast.arguments:
        """The function's own parameters, and one for each other value that the caller gives."""
        host = self.site.host
        names = syntax.parameters(host.args) if host else []
        defaults = {name: f"_default_{name}" for name in syntax.defaults(host.args)} if host else {}
        if host and takes_rng(host):
            parts, names = ["rng", "*"], names[1:]
        else:
            parts = ["*"]
        for name in dict.fromkeys([*names, *sorted(supplied.keys() - parts)]):
            # One that only the skipped trials used, such as their number, need not be given.
            default = defaults.get(name, "" if name in supplied else "None")
            swept = name in supplied and supplied[name] not in self.arguments
            parts.append(f"{name}={default}" if default and not swept else name)
        text = ", ".join(parts[:-1] if parts[-1] == "*" else parts)
        function = syntax.written(f"def play({text}): pass", self.site.statement)
        assert isinstance(function, ast.FunctionDef)
        return function.args

    def _account(self, choice: choosing.Choice, whole: Effects) -> Iterator[str]:
        """What was left out, and what a play starts from."""
        site = self.site
        real = [it for it in self.setup if it not in self.arguments and it.node not in site.sweeps]
        yield from choosing.skipped(real, [*choice.steps, *choice.supplied])
        yield from choosing.late_changes(real, choice)
        given = set().union(*choice.steps.values())
        fresh = variables_changed(self.walk, whole, self.scopes) & variables_read(whole) & given
        afresh = f", with {named(fresh)} as set before the loop" if fresh else ""
        end = site.statement.end_lineno or 0
        rest = site.host.end_lineno if site.host else self.script.main.tree.body[-1].end_lineno
        after = f" What follows line {end} is skipped." if (rest or 0) > end else ""
        yield f"A play is one pass of the loop at {self.where}{afresh}.{after}"
        if self.taken.item:
            yield f"Its result is {ast.unparse(self.taken.item)}."
        kept = {node.lineno for node in ast.walk(self.play.node) if isinstance(node, ast.stmt)}
        if dropped := [node for node in self.taken.body if node.lineno not in kept]:
            yield f"The result does not depend on {syntax.lines(dropped)}, so a play skips that."
        if ends := [node for _, node in jumps(self._body)]:
            yield f"A pass that stops early, at {syntax.lines(ends)}, still counts as a play."
        for step, variables in choice.supplied.items():
            if step not in self.arguments:
                verb = "are" if len(variables) > 1 else "is"
                source = f"from line {step.node.lineno}"
                yield f"{named(variables)}, {source}, {verb} given as name=value."
        if counts := self._conditional_counts():
            yield (
                f"Warning: the loop may not count every pass as a trial ({syntax.lines(counts)}), "
                "but here every pass is a play."
            )

    def _conditional_counts(self) -> list[ast.stmt]:
        """The ifs that change what a `while` tests, if nothing else in a pass does."""
        if not isinstance(self.site.loop, ast.While):
            return []
        tested = variables_read(self.header.effects)
        counts = [
            node
            for node in self.taken.body
            if variables_changed(self.walk, self.walk.log[node], self.scopes) & tested
        ]
        return counts if all(isinstance(node, ast.If) for node in counts) else []


def _changed_between(sweep: Step, variables: set[Place]) -> GameError:
    return GameError(
        f"The loop at line {sweep.node.lineno}, around the trials, changes {named(variables)} "
        "between one set of trials and the next. Write one play as a function with parameters."
    )


def _is_typed_text(node: ast.AST) -> bool:
    """Whether a statement assigns what `input` returns as text, and not as a number or a list."""
    match node:
        case ast.Assign([ast.Name()], value):
            return _is_typed_text(value)
        case ast.Call(ast.Attribute(text, "strip" | "lower" | "upper" | "casefold")):
            return _is_typed_text(text)
        case ast.Call(ast.Name("input")):
            return True
    return False


def _only(things: set[Thing], shuffled: set[Place]) -> bool:
    """Whether a variable holds a flat list that the pass shuffles before it looks at it."""
    return bool(things) and all((thing, ORDER) in shuffled for thing in things)

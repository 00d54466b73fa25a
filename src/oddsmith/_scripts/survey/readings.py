"""The ways in which a script may be read, from its trials and its functions."""

import ast
from dataclasses import replace

from oddsmith._frozen import frozen
from oddsmith._scripts import syntax
from oddsmith._scripts.files import Script
from oddsmith._scripts.once.locating import loop_at
from oddsmith._scripts.reading import KEPT, Reading
from oddsmith._scripts.survey.following import Follower, is_named_as_trials
from oddsmith._scripts.survey.outline import Outline, additions
from oddsmith._scripts.survey.totals import OWNER, Counts, Each, Mean, Table, Total, Trials, all_of

_TRUTHS = ("all", "any", "bool")


@frozen
class Question:
    """One thing that a script finds out."""

    by_loop: Reading
    by_function: Reading | None
    """The same question, if each trial is one call of a function and counts what that returns."""
    doubtful: bool
    """Whether the loop may be a single long play, such as a walk, and not a set of trials."""


class Survey:
    def __init__(self, script: Script) -> None:
        self._path, self.outline = str(script.path), Outline(script)
        follower = Follower(self.outline)
        run = len(follower.trials)
        for function in self.outline.functions.values():
            if function not in follower.called and not syntax.takes_rng(function):
                follower.enter(function)
        self._all, self._tree = follower.trials, script.main.tree
        self.trials = _likely(self._all[:run])
        """The loops over trials that the script runs, or else those that it could."""
        self.runs_trials = bool(self.trials)
        self.trials = self.trials or _likely([it for it in self._all[run:] if it.estimates])

    def questions(self, line: int | None = None) -> tuple[list[Question], bool]:
        """What the script estimates, and True; or else what its trials record, and False."""
        chosen = self.trials if line is None else [it for it in self._all if it.loop.lineno == line]
        estimated = any(trials.estimates for trials in chosen)
        found: dict[str, Question] = {}
        for trials in chosen:
            for mean in trials.estimates or self._recorded(trials):
                question = self._question(mean)
                reading = question.by_loop
                calls = () if all(reading.settings.values()) else reading.calls
                found.setdefault(
                    repr(replace(reading, calls=calls, estimate="", totals=())), question
                )
        return list(found.values()), estimated

    def _recorded(self, trials: Trials) -> list[Mean]:
        """With no estimate to go by, each thing that a pass leaves behind."""
        counter, found = trials.counter, []
        counted = counter and (counter.conditions or counter.item != "1")
        given = all_of(counter.conditions or [counter.item]) if counter and counted else None
        for record in (it.table if isinstance(it, Counts) else it for it in trials.records):
            if (
                isinstance(record, Each | Total | Table)
                and record.item != "1"
                and record != counter
            ):
                own = all_of(record.conditions) if record.conditions else given
                texts = [it and it.replace(OWNER, "self") for it in (record.item, own)]
                found.append(Mean(trials, str(texts[0]), texts[1], record.starts))
        if not found and isinstance(loop := trials.loop, ast.For | ast.While):
            names = syntax.mentioned(loop.body[-1]) & syntax.bound(loop.body)
            found = [Mean(trials, name, given, ()) for name in sorted(names)]
        return found

    def _question(self, mean: Mean) -> Question:
        trials, estimate = mean.trials, ""
        if mean.site:
            where = syntax.where(self._path, mean.site.lineno)
            estimate = f"The script estimates {ast.unparse(mean.site)}, at {where}."
        loop = trials.loop
        by_loop = Reading(
            line=loop.lineno,
            column=None if loop_at(self._tree, loop.lineno) is loop else loop.col_offset,
            result=mean.result if isinstance(loop, ast.stmt) or mean.result != "result" else None,
            given=mean.given,
            settings=trials.settings,
            calls=trials.calls,
            totals=mean.starts,
            estimate=estimate,
        )
        doubtful = not mean.site and not self._repeats(trials)
        if trials.play is None or mean.given or not self._counts_the_call(mean):
            return Question(by_loop, None, doubtful)
        by_function = Reading(trials.play[0], settings=trials.play[1], estimate=estimate)
        return Question(by_loop, by_function, doubtful)

    def _repeats(self, trials: Trials) -> bool:
        """Whether a loop is named as trials, or else keeps nothing but counts and lists."""
        sums = [it for it in trials.records if isinstance(it, Total) and it.sources]
        body = trials.loop.body if isinstance(trials.loop, ast.For | ast.While) else []
        steps = [node for node, _, _ in additions(body) if not syntax.appending(node)]
        return is_named_as_trials(trials.loop) or not sums or all(map(syntax.adds_one, steps))

    def _counts_the_call(self, mean: Mean) -> bool:
        """Whether the result is just what the one call in each pass returns."""
        loop, (call,) = mean.trials.loop, self.outline.draws(mean.trials.loop)
        definitions = self.outline.named[syntax.callee(call)]
        truth = all(_is_truth(it) for it in _returned(definitions[0]))
        if definitions[1:] or not _returned(definitions[0]):
            return False
        if not isinstance(loop, ast.For | ast.While):
            if tests := loop.generators[0].ifs:
                return tests == [call] and truth and mean.result == KEPT
            return syntax.operands(loop) == [call] and mean.result == "result"
        held, results = {ast.unparse(call)}, set[str]()
        for node in loop.body:
            match node, syntax.appending(node) or syntax.accumulation(node):
                case ast.Assign([ast.Name(name)], value), _ if value is call:
                    held.add(name)
                    results.add(name)
                case ast.If(test, [ast.AugAssign(total) as step], _), _ if (
                    truth and syntax.adds_one(step)
                ):
                    alone = (
                        sum(
                            ast.unparse(it) == ast.unparse(total)
                            for it in ast.walk(loop)
                            if isinstance(it, ast.expr)
                        )
                        == 1
                    )
                    results |= (
                        {ast.unparse(total)} if ast.unparse(test) in held and alone else set()
                    )
                case _, (total, added) if (
                    len(loop.body) == 1 and added is call and "-=" not in ast.unparse(node)
                ):
                    results |= {ast.unparse(total), f"{ast.unparse(total)}[-1]"}
                case _ if syntax.bound([node]) & held or any(syntax.jumps([node])):
                    return False
        return mean.result in results

    def sole_play(self) -> tuple[Reading | None, bool]:
        """The function that each trial makes one call of, and whether all trials are alike."""
        plays = [trials.play for trials in self.trials]
        if len({play and play[0] for play in plays}) != 1 or not plays[0]:
            return None, False
        name, settings = plays[0]
        first = self.trials[0]
        alike = all((it.play, it.settings) == (first.play, first.settings) for it in self.trials)
        reading = Reading(name, settings=settings if alike else {})
        return reading if _returned(self.outline.functions[name]) else None, alike

    def reading_of(self, name: str) -> Reading:
        """A function, with a value for each parameter that it ignores, as one for `map` may."""
        function = self.outline.functions[name]
        needed = [
            it.arg for it in function.args.args if it.arg not in syntax.defaults(function.args)
        ]
        used = {"rng"}.union(*map(syntax.mentioned, function.body))
        return Reading(name, settings={it: [0] for it in needed if it not in used})

    def games(self) -> list[str]:
        """The functions that look like one play: no trials inside, and no other play's helper."""
        outline, functions = self.outline, self.outline.functions
        loops = [it.loop for it in self.trials if it.many or self.runs_trials]
        uses = {
            name: {it.name for it in outline.reached(node)} - {name}
            for name, node in functions.items()
        }
        hosts = {
            name for name, node in functions.items() if any(syntax.holds(node, it) for it in loops)
        }
        plays = [name for name, node in functions.items() if syntax.takes_rng(node)] or [
            name
            for name, node in functions.items()
            if outline.draws(node) and _returned(node) and not ({name} | uses[name]) & hosts
        ]
        if len(functions) == 1 and not self.trials:
            return list(functions)
        return [name for name in plays if not any(name in uses[other] for other in plays)]


def _likely(found: list[Trials]) -> list[Trials]:
    """The loops over trials, without those inside one play or around the true trials."""
    good = [it for it in found if it.many or it.estimates]
    inner = [it for it in good if not any(o in good and (o.many or not it.many) for o in it.around)]
    return [it for it in inner if not any(it in other.around for other in inner)]


def _returned(function: ast.FunctionDef) -> list[ast.expr]:
    nodes = syntax.in_scope(function.body)
    return [it.value for it in nodes if isinstance(it, ast.Return) and it.value]


def _is_truth(node: ast.expr) -> bool:
    match node:
        case ast.Compare() | ast.UnaryOp(ast.Not()) | ast.Constant(True | False | 0 | 1):
            return True
        case ast.BoolOp(_, values):
            return all(map(_is_truth, values))
    return syntax.callee(node) in _TRUTHS

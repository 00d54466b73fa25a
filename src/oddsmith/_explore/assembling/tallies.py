"""Turns the counters of each state into a few tallies that edges only add to.

A result reads some combination of the counters, a *form*. Carried backwards through each edge's
effect, the form says which combination of an earlier state's counters the result depends on. If
every route gives the same answer, that combination changes by a known step on each edge, and is
one tally: `total + pot` while a helper fills `pot`, and `total` after it returns.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction

import numpy as np

from oddsmith._explore.playing.policy import shown
from oddsmith._explore.run import Run
from oddsmith._explore.saving.layouts import Layout
from oddsmith._explore.saving.states import Effect
from oddsmith._explore.stand_ins.tally import Terms
from oddsmith._model.model import Indexes
from oddsmith._model.terminals import whole_if_possible

Forms = dict[Layout, Terms]
"""The form of one tally at each layout that can lead to a result which reads it."""


class Tallies:
    def __init__(self, run: Run, effects: Sequence[Effect | None]) -> None:
        self._run = run
        self._effects = effects
        self._incoming: dict[Layout, dict[tuple[Layout, tuple[Terms | None, ...]], None]] = (
            defaultdict(dict)
        )
        for effect in filter(None, effects):
            self._incoming[effect.target][effect.source, effect.terms] = None
        self._forms: list[Forms] = []
        self._found: dict[tuple[Layout, Terms], int] = {}
        self.names: list[str] = []

    def __len__(self) -> int:
        return len(self._forms)

    def index(self, layout: Layout, form: Terms) -> int:
        """The tally that equals a form at a layout."""
        if (layout, form) not in self._found:
            self._found[layout, form] = self.add([(layout, form)])
        return self._found[layout, form]

    def add(self, results: Iterable[tuple[Layout, Terms]]) -> int:
        """One tally that equals each of these forms at its layout."""
        pending = list(results)
        name = next((_name(layout, form) for layout, form in pending if any(form)), "")
        forms: Forms = {}
        while pending:
            layout, form = pending.pop()
            if layout not in forms:
                forms[layout] = form
                pending += [(s, _before(form, terms, s)) for s, terms in self._incoming[layout]]
            elif forms[layout] != form:
                differing = [c for c, a, b in zip(layout.names, form, forms[layout]) if a != b]
                self._run.keep_counters(differing, "some plays reset it, scale it or ignore it")
        for index, other in enumerate(self._forms):
            if all(other.get(layout, form) == form for layout, form in forms.items()):
                other.update(forms)
                return index
        self._forms.append(forms)
        self.names.append(name)
        return len(self._forms) - 1

    def steps(self) -> tuple[list[tuple[int | Fraction, ...]], Indexes]:
        """The distinct steps, and which of them each effect takes."""
        distinct: dict[tuple[int | Fraction, ...], int] = {(0,) * len(self): 0}
        taken = [0]
        for effect in filter(None, self._effects):
            step = tuple(_dot(forms.get(effect.target, ()), effect.steps) for forms in self._forms)
            taken.append(distinct.setdefault(step, len(distinct)))
        return list(distinct), np.array(taken, np.int32)


def _dot(left: Iterable[int | Fraction], right: Iterable[int | Fraction]) -> int | Fraction:
    return whole_if_possible(sum(a * b for a, b in zip(left, right)))


def _before(form: Terms, terms: tuple[Terms | None, ...], source: Layout) -> Terms:
    rows = [(factor, row) for factor, row in zip(form, terms) if row]
    return tuple(
        whole_if_possible(sum(f * row[i] for f, row in rows)) for i in range(len(source.names))
    )


def _name(layout: Layout, form: Terms) -> str:
    text = ""
    for (_, variable), factor in zip(layout.names, form):
        if factor:
            size = "" if abs(factor) == 1 else f"{abs(factor)} * "
            text += f" {'+' if factor > 0 else '-'} {size}{shown(variable) or 'a result'}"
    return text.removeprefix(" + ").strip()

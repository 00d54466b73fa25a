"""Puts what was explored into a `Model`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import cast

import numpy as np

from oddsmith._errors import GameError
from oddsmith._machine.assembly.readings import Reading, Readings
from oddsmith._machine.assembly.tallies import Tallies
from oddsmith._machine.draws.players import Players
from oddsmith._machine.machine import Machine
from oddsmith._machine.messages.census import Census
from oddsmith._machine.script import BY_FORMULAS
from oddsmith._machine.search.explorer import Explorer
from oddsmith._machine.values.tally import keep_in_state, normalised
from oddsmith._model.model import Clocks, Decisions, Model
from oddsmith._model.terminals import DISCARDED, Affine, Computed, Constant, Mean, Terminal
from oddsmith._results.density import Density
from oddsmith._rules.formulas import Formula

_EXACT = (int, bool, Fraction, Density)


def assemble(
    machine: Machine,
    explorer: Explorer,
    clocks: Clocks | None,
    players: Players | None,
    readings: Readings,
) -> tuple[Model, list[str]]:
    """The model and the names of its tallies. `players` is given if best play is wanted."""
    nodes = explorer.nodes
    tallies = Tallies(explorer.run, explorer.runner.store.effects)
    endings = _rewards(explorer, tallies) if players else _results(explorer, tallies, readings)
    if explorer.frontier:
        from oddsmith._machine.assembly.frontier import frontiers

        unexplored, beyond = frontiers(machine, explorer, tallies, len(readings.all))
        endings |= unexplored
        readings.all += beyond
    steps, step_of_effect = tallies.steps()
    offsets, target, weight, effect = nodes.in_order()
    decisions = None
    if players and players.sees:
        information_set = np.array(nodes.information_set, np.int32)
        decisions = Decisions(information_set, players.player, players.sees, players.options)
    schemas = explorer.runner.store.schemas.all.values()
    model = Model(
        offsets,
        target,
        weight,
        step_of_effect[effect],
        [Fraction(*weight) for weight in nodes.weights],
        steps,
        endings,
        clocks,
        decisions,
        [node for schema in schemas if schema.yielded for node in schema.nodes.values()],
    )
    if explorer.run.script.formulas:
        model = _with_formulas(model, nodes.information_set, [*explorer.run.script.formulas])
    return model, tallies.names


def _with_formulas(model: Model, kinds: Sequence[int], draws: list[tuple[Formula, ...]]) -> Model:
    """Put their chances on the edges of the draws whose weights are formulas."""
    weight, weights = model.weight.copy(), [*model.weights]
    numbers: dict[int, range] = {}
    for node in np.flatnonzero(np.array(kinds) <= BY_FORMULAS).tolist():
        if (draw := BY_FORMULAS - kinds[node]) not in numbers:
            numbers[draw] = range(len(weights), len(weights) + len(draws[draw]))
            total = sum(draws[draw])
            weights += [cast("Fraction", each / total) for each in draws[draw]]
        weight[model.offsets[node] : model.offsets[node + 1]] = numbers[draw]
    return replace(model, weight=weight, weights=weights, field=draws[0][0].field)


def _results(explorer: Explorer, tallies: Tallies, readings: Readings) -> dict[int, Terminal]:
    endings: dict[int, Terminal] = {n: Constant(v) for (_, v), n in explorer.constants.items()}
    for node, state, script in explorer.readings.values():
        schema = explorer.nodes.state[state][0]
        indexes = {form: tallies.index(schema, form) for form in schema.forms}
        readings.all.append(reading := Reading(explorer, state, script, indexes))
        endings[node] = Computed(len(readings.all) - 1, reading.reads)
    linear = []
    for (schema, terms, offset, _), node in explorer.returned.items():
        form, scale = normalised(terms)
        linear.append((node, offset, scale, tallies.index(schema, form)))
    for node, offset, scale, index in linear:
        endings[node] = Affine.like(
            offset, tuple(scale * (i == index) for i in range(len(tallies)))
        )
    return endings


def _rewards(explorer: Explorer, tallies: Tallies) -> dict[int, Terminal]:
    """For best play, the result itself must be the one tally, or every counter is in the state."""
    run, constants = explorer.run, explorer.constants
    _check_payoffs(explorer)
    if not explorer.returned:
        return {
            node: Mean(value.moment(1)) if type(value) is Density else Constant(value)
            for (_, value), node in constants.items()
        }
    if any(kind in (float, Density) for kind, _ in constants):
        counters = [name for schema, *_ in explorer.returned for name in schema.names]
        keep_in_state(run, counters, "some plays return a float instead")
    plainly = ((schema, (0,) * len(schema.names)) for schema in explorer.constant_from)
    tallies.add([*plainly, *((schema, terms) for schema, terms, _, _ in explorer.returned)])
    offsets = {node: value for (_, value), node in constants.items()}
    offsets |= {node: offset for (_, _, offset, _), node in explorer.returned.items()}
    return {
        node: Constant(offset) if offset is DISCARDED else Affine.like(offset, (1,))  # type: ignore[arg-type]
        for node, offset in offsets.items()
    }


def _check_payoffs(explorer: Explorer) -> None:
    """Every result is a finite number, or every one is a tuple of equally many."""
    sizes = {1} if explorer.returned else set()
    for (_, value), node in explorer.constants.items():
        if value is DISCARDED:
            continue
        payoffs = value if isinstance(value, tuple) and len(value) > 1 else (value,)
        sizes.add(len(payoffs))
        if len(sizes) > 1 or not all(map(_is_finite, payoffs)):
            explorer.run.refuse(
                GameError,
                "solve needs the result to be always a finite number, or always a tuple with one "
                f"for each player, but the game returns {value!r} after "
                f"{Census(explorer).describe(node)}. Return the score to be maximised.",
            )


def _is_finite(value: object) -> bool:
    return math.isfinite(value) if type(value) is float else type(value) in _EXACT

"""What `rng.deck` returns."""

import copy
import operator
from collections.abc import Callable, Sequence
from typing import cast

from oddsmith._errors import GameError
from oddsmith._machine.constants import Form
from oddsmith._machine.run import Opaque, Run
from oddsmith._machine.values.abstract import Decoder, Encoder, Use
from oddsmith._machine.values.pack import Pack
from oddsmith._machine.values.realize import realize
from oddsmith._rules.decks import BaseDeck
from oddsmith._rules.primitives import DiscretePrimitives


class Deck(BaseDeck[object], Opaque):
    """A real object. Its methods serve other code, and the machine goes straight to the pack."""

    __slots__ = ("_pack", "_run", "_serial")

    def __init__(self, run: Run, primitives: DiscretePrimitives, pack: Pack) -> None:
        self._run, self._primitives, self._pack, self._serial = run, primitives, pack, run.serial

    def draw(self) -> object:
        if not self._pack.size:
            self._check(1)
        self._primitives.below(1)
        return realize(self._run, draw(self._run, self), Use.LIBRARY)

    def add(self, card: object) -> None:
        pack_of(self).add(self._run, card)

    def count(self, card: object) -> int:
        return operator.index(self._run.invoke(self.count, card))  # type: ignore[arg-type]

    def __len__(self) -> int:
        return operator.index(self._pack.size)

    def __bool__(self) -> bool:
        return bool(self._pack.size)

    def __copy__(self) -> "Deck":
        pack = pack_of(self) if self._pack.universe else self._pack
        return Deck(self._run, self._primitives, pack.copy())

    def __deepcopy__(self, memo: dict[int, object]) -> "Deck":
        twin = self.__copy__()
        realize(self._run, self._pack.others, Use.LIBRARY)
        twin._pack.others = copy.deepcopy(self._pack.others, memo)
        return twin


def pack_of(deck: Deck, run: Run | None = None) -> Pack:
    if run and run is not deck._run:
        deck._primitives.below(1)  # This is refused, since the deck's own game is suspended.
    if deck._serial != deck._run.serial:
        deck._run.refuse(
            GameError,
            "This deck was made in an earlier play, and something such as a cache has kept it. "
            "Make a new deck in each play; a list of its cards may be cached.",
        )
    return deck._pack


def draw(run: Run, deck: Deck) -> object:
    pack = deck._pack if deck._serial == run.serial and deck._run is run else pack_of(deck, run)
    if not pack.size:
        deck._check(1)
    run.draws += 1
    card = pack.draw(run)
    if run.log is not None:
        run.log.append(card)
    return card


def contents(deck: Deck) -> Sequence[object]:
    return deck._pack.samples()


def cards_to_deal(deck: Deck, count: int) -> int:
    return deck._check(count)


def encode(encoder: Encoder, deck: Deck) -> Form:
    pack = deck._pack if deck._serial == encoder.run.serial else pack_of(deck)
    primitives = cast("Form", deck._primitives)
    return encoder.known(deck) or (_decode, primitives, *pack.contents(encoder))


def _decode(decoder: Decoder, primitives: DiscretePrimitives, *contents: Form) -> Deck:
    run, pack = decoder.run, Pack()
    copier: Callable[[], object] = lambda: Deck(run, primitives, pack.copy())  # noqa: E731
    deck = decoder.keep(Deck(run, primitives, pack), copier)
    pack.fill(decoder, *contents)  # type: ignore[arg-type]
    return deck

"""A long list of cards, kept as its pack for as long as the rules only deal from it."""

from typing import cast

from oddsmith._machine.assumptions import Assumption
from oddsmith._machine.constants import Form
from oddsmith._machine.run import Run
from oddsmith._machine.values.abstract import Compact, Decoder, Encoder
from oddsmith._machine.values.iterators import expanded
from oddsmith._machine.values.pack import Pack
from oddsmith._machine.values.undecided import hidden

LEAST_STOCK = 8


class Stock(Compact):
    """`size` undecided cards of a pack, which nothing else holds.

    With an `order`, it is instead all of the pack's cards, in an order that has been forgotten.
    """

    __slots__ = ("order", "pack")
    kind = list

    def __init__(self, pack: Pack, size: int, order: Assumption | None) -> None:
        self.pack, self.size, self.order, self.container = pack, size, order, None

    def settled(self, run: Run) -> object:
        if self.container is None and self.order:
            self.container = hidden(expanded(frozenset(self.pack.counts.items())), self.order)
        elif self.container is None:
            self.container = [self.pack.place() for _ in range(self.size)]
        return self.container

    def describe(self) -> str:
        return f"<a list of {self.size} cards>"

    def encode(self, encoder: Encoder) -> Form:
        if self.container is not None or self.size < LEAST_STOCK:
            return encoder.form(self.settled(encoder.run))
        if form := encoder.known(self):
            return form
        if self.order:
            return decode_unordered, self.order, frozenset(self.pack.counts.items())
        return decode_shuffled, self.pack.encode(encoder), self.size


def decode_unordered(
    decoder: Decoder, order: Assumption, counts: frozenset[tuple[Form, int]]
) -> Stock:
    pack = Pack().fill(decoder, counts, None, 0)
    return decoder.keep(Stock(pack, pack.size, order), lambda: Stock(pack.copy(), pack.size, order))


def decode_shuffled(decoder: Decoder, form: Form, size: int) -> Stock:
    stock = decoder.keep(Stock(Pack(), size, None), lambda: Stock(stock.pack.copy(), size, None))
    before = len(decoder.made)
    stock.pack = cast("Pack", decoder.value(form))
    decoder.mutable -= len(decoder.made) > before  # A copy of the stock has a copy of its pack.
    return stock

"""How the engine interrupts the rules. Signals are not `Exception`s, so handlers let them by."""

from oddsmith._errors import OddsmithError


class Signal(BaseException):
    pass


class Refused(Signal):
    def __init__(self, error: OddsmithError) -> None:
        self.error = error


class Retry(Signal):
    """An assumption has been withdrawn, and exploring must start again."""


class Discard(Signal):
    """`given` threw the play away."""


class TallyRead(Signal):
    """The result needs the value of this combination of the state's tallies."""

    def __init__(self, form: tuple[int, ...]) -> None:
        self.form = form


class Undecided(Signal):
    """What the rules do next differs within the range of values being tried."""


class Stalled(Signal):
    """Raised from the watchdog's thread."""


class Unfreezable(Exception):
    """A value cannot be saved and rebuilt faithfully."""


class Refreeze(Exception):
    """What was frozen so far of this state rests on something that turned out to be wrong."""

"""The base of the objects that the rules are handed in place of a list, a set or a dict."""

from typing import TYPE_CHECKING, Any, NoReturn

from oddsmith._explore.stand_ins.text import only_for_show
from oddsmith._lower.syntax import Spot

if TYPE_CHECKING:
    from oddsmith._explore.run import Run


class StandIn:
    """Does what it can prove is right. Any other use brings back the real container."""

    __slots__ = ("_run", "_spot")
    _run: "Run"
    _spot: Spot

    def _give_up(self, *_: object, **__: object) -> NoReturn:
        self._run.decline(self._spot)

    def __repr__(self) -> str:
        if not only_for_show(self._run):
            self._give_up()
        return self._describe()

    def _describe(self) -> str:
        raise NotImplementedError

    def _fork(self) -> Any:
        raise NotImplementedError

    __class__ = property(_give_up)


_OPERATORS = ("add", "sub", "mul", "and", "or", "xor")
for _name in (
    *(prefix + name for name in _OPERATORS for prefix in ("", "r", "i")),
    *("eq", "ne", "lt", "le", "gt", "ge", "hash", "neg", "pos", "reduce_ex", "sizeof"),
    *("iter", "reversed", "contains", "getitem", "setitem", "delitem", "copy", "deepcopy"),
):
    setattr(StandIn, f"__{_name}__", StandIn._give_up)

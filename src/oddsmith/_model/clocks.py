"""The order of play in a model whose counted loops are kept out of the state.

A play is at a *node* and at a *moment*. The moment lists the loops and calls that the play is
inside, outermost first and in the order of the source, each clock followed by minus its passes
left. Moments compare as tuples and never go back, so handling them in ascending order handles all
that flows into a node before what flows out.
"""

from oddsmith._frozen import frozen

Moment = tuple[int, ...]


@frozen
class Place:
    """The part of the moment that a node fixes."""

    path: tuple[int | None, ...] = ()
    """A moment with None for the passes left of each clock."""
    passes: int | None = None
    """Set on the node that starts a clock. Its one edge leads to the head of the loop."""

    @property
    def is_head(self) -> bool:
        """Whether this is the head (or the start) of a clock's loop."""
        return bool(self.path) and self.path[-1] is None

    def after(self, moment: Moment) -> Moment:
        """The moment on arriving here along an edge that was taken at `moment`."""
        if not self.is_head:
            return _filled(self.path, moment)
        last = len(self.path) - 1
        left = -moment[last] - 1 if self.passes is None else self.passes + 1
        return (*_filled(self.path[:last], moment), -left)


def _filled(path: tuple[int | None, ...], moment: Moment) -> Moment:
    return tuple(moment[i] if part is None else part for i, part in enumerate(path))

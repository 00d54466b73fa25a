"""What the queries of `Distribution` and `Sample` do to their arguments."""

from typing import TypeVar

import numpy as np

from oddsmith._errors import OddsmithError
from oddsmith._results import text

T = TypeVar("T")


def unwrapped(value: T) -> T:
    """A NumPy scalar as Python's own value, and anything else as it is."""
    return value.item() if isinstance(value, np.generic) else value


def require_function(value: object, query: str) -> None:
    if not callable(value):
        raise OddsmithError(
            f"{query}() needs a function of the outcome, such as `lambda x: x > 3`, "
            f"not {text.literal(value)}."
        )

"""Pictures of distributions, a sweep and a strategy. Importing this needs the `plot` extra."""

from oddsmith._errors import UnsupportedError

try:
    import matplotlib  # noqa: F401
except ImportError:
    raise UnsupportedError(
        'Plots need Matplotlib. In a clone of Oddsmith, run: pip install ".[plot]"'
    ) from None

from oddsmith._results.plot.distributions import plot_distribution, plot_series
from oddsmith._results.plot.strategy import plot_strategy
from oddsmith._results.plot.sweep import plot_sweep

__all__ = ["plot_distribution", "plot_series", "plot_strategy", "plot_sweep"]

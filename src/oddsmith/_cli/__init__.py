"""The `oddsmith` command."""

import atexit
import gc
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

INTERRUPTED = 130


def main(args: Sequence[str] | None = None) -> None:
    """Run the command line and exit: 0 for an answer, 1 for a refusal, 2 for a usage error."""
    if args is None:
        # Collecting garbage among the imports, and at the end, would slow a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    try:
        with _undisguised_ctrl_c():
            # Imported here so that an early Ctrl-C ends as quietly as a late one.
            from oddsmith._cli.app import run

            run(args)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


@contextmanager
def _undisguised_ctrl_c() -> Iterator[None]:
    """Ctrl-C in the middle of an import can surface as an ImportError or a RuntimeError."""
    pressed = False

    def notice(*_: object) -> None:
        nonlocal pressed
        pressed = True
        raise KeyboardInterrupt

    ours = threading.current_thread() is threading.main_thread()
    ours = ours and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if ours:
        signal.signal(signal.SIGINT, notice)
    try:
        yield
    except Exception:
        if pressed:
            raise KeyboardInterrupt from None
        raise
    finally:
        if ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)

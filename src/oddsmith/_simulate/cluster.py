"""A Dask cluster as an ordinary executor."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from oddsmith._errors import OddsmithError, UnsupportedError

if TYPE_CHECKING:
    from concurrent.futures import Executor

TIMEOUT = 10
"""Seconds to wait for the scheduler to answer, and then for its first worker."""


@contextmanager
def cluster(address: str, timeout: float = TIMEOUT) -> Iterator["Executor"]:
    """An executor on the Dask scheduler at `address`, which reruns the tasks of a lost worker."""
    try:
        from distributed import Client
    except ImportError:
        raise UnsupportedError(
            'A cluster needs Dask. Install it with `pip install ".[cluster]"` in a clone.'
        ) from None
    try:
        if not address.strip():
            raise ValueError("the address is empty")
        client = Client(address, timeout=timeout, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise OddsmithError(
            f"Cannot reach a Dask scheduler at {address!r}: {error}. Give the address that "
            "`dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=timeout)
        except TimeoutError:
            raise OddsmithError(
                f"The Dask scheduler at {address} has no workers. "
                f"Start some with `dask worker {address}`."
            ) from None
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]

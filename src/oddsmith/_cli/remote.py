"""The cases of an exact sweep on a Dask cluster, whose workers need not see the user's files."""

import ast
import linecache
import os
import subprocess
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import Future, as_completed
from dataclasses import replace
from typing import cast

from oddsmith._cli.output import plain
from oddsmith._cli.request import Request
from oddsmith._cli.rows import Row, answered, refused
from oddsmith._cli.task import Case, Task
from oddsmith._host.heap import Heap, Reference
from oddsmith._host.user_code import UserCode
from oddsmith._limits import Progress, silent
from oddsmith._rules.source import remember, remembered
from oddsmith._simulate.cluster import cluster
from oddsmith._simulate.serialise import deserialise, deserialise_reply, serialise, serialise_reply

Sources = dict[str, tuple[list[str], list[ast.Module]]]
"""For each of the user's files, its lines and the trees that the loader made of it."""


def on_cluster(task: Task, request: Request, progress: Progress) -> Iterator[tuple[int, Row]]:
    """Each case's index and row, as they come in."""
    sources = _sources(task, request)
    sent = [serialise((task.name, case, request, sources)) for case in task.cases]
    progress("reaching the cluster", 0, None)
    with cluster(request.scheduler or "") as executor:
        futures: dict[Future[bytes], int] = {}
        try:
            for index, (payload, _) in enumerate(sent):
                futures[executor.submit(_work, payload)] = index
            progress("solving on the cluster", 0, len(futures))
            for count, future in enumerate(as_completed(futures), 1):
                index = futures[future]
                try:
                    reply = deserialise_reply(future.result(), sent[index][1])
                    row, messages = cast(tuple[Row, list[str]], reply)
                except Exception as error:  # A worker ran out of memory, say, or lacks a package.
                    reason = f"The cluster failed: {type(error).__name__}: {error}"
                    row, messages = refused(task.name, task.cases[index], reason), []
                for message in messages:
                    warnings.warn(message, stacklevel=1)
                progress("solving on the cluster", count, len(futures))
                yield index, row
        finally:
            for future in futures:
                future.cancel()


def _sources(task: Task, request: Request) -> Sources:
    """The engine merges states by reading the rules, and a pickled function has no source."""
    heap = Heap(UserCode(), as_pickled=True)
    heap.walk(Reference("", task.cases[0].call.game), Reference("", request.strategy))
    files = {function.__code__.co_filename for function in heap.functions}
    return {f: (linecache.getlines(f), remembered(f)) for f in files}


def _work(payload: bytes) -> bytes:
    """Answer a case in a new process, from a worker.

    The engine takes over a process's `random` module, from which Dask's own threads draw. Apart,
    a worker's threads also get a core each, and a case that runs out of memory takes no other down.
    """
    command = [sys.executable, "-P", "-c", f"import {__name__} as remote; remote._serve()"]
    ran = subprocess.run(command, input=payload, capture_output=True)
    if ran.returncode:
        last_words = ran.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ChildProcessError(last_words or f"its process ended with code {ran.returncode}")
    return ran.stdout


def _serve() -> None:
    # The reply has the pipe to itself, whatever the rules or their libraries print.
    with open(os.dup(1), "wb") as reply, warnings.catch_warnings(record=True) as caught:
        os.dup2(2, 1)
        sent, classes = deserialise(sys.stdin.buffer.read())
        name, case, request, sources = cast(tuple[str, Case, Request, Sources], sent)
        _restore(sources)
        row = answered(name, case, request, silent)
        messages = [str(warning.message) for warning in caught]
        reply.write(
            serialise_reply(
                (replace(row, data=cast(dict[str, object], plain(row.data))), messages), classes
            )
        )


def _restore(sources: Sources) -> None:
    for file, (lines, trees) in sources.items():
        # Without a modification time, linecache never looks for the file itself.
        linecache.cache[file] = (sum(map(len, lines)), None, lines, file)
        for tree in reversed(trees):
            remember(file, tree)

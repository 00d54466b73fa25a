"""The largest Selective Amnesia that each tool solves exactly in a minute, from labelled rules."""

import multiprocessing
import time
from collections.abc import Callable, Iterator

from benchmarks import models
from benchmarks.harness import Row, agree, peak_memory, show
from benchmarks.rules import labelled_amnesia
from benchmarks.verbs import odds

SECONDS = 60
PEERS_SIZES = [(numbers, numbers // 2) for numbers in range(4, 11)]
OUR_SIZES = [(14, 7), (15, 7), (16, 8), (17, 8), (18, 9)]


def oddsmith_labelled(numbers: int, memory: int) -> float:
    return float(odds(labelled_amnesia, {"numbers": numbers, "memory": memory}).mean())


def _report(solver: Callable[[int, int], float], size: tuple[int, int], answers) -> None:
    start = time.perf_counter()
    answer = solver(*size)
    answers.put((answer, time.perf_counter() - start, peak_memory()))


def _within_a_minute(solver: Callable[[int, int], float], size: tuple[int, int]) -> tuple | None:
    context = multiprocessing.get_context("spawn")
    answers = context.SimpleQueue()
    process = context.Process(target=_report, args=(solver, size, answers))
    process.start()
    process.join(SECONDS)
    process.kill()
    return None if answers.empty() else answers.get()


def rows() -> Iterator[Row]:
    for tool, solver, sizes in [
        ("Oddsmith", oddsmith_labelled, OUR_SIZES),
        ("Storm", models.storm_labelled, PEERS_SIZES),
        ("Icepool", models.icepool_labelled, PEERS_SIZES),
        ("dyce", models.dyce_labelled, PEERS_SIZES),
    ]:
        solved = []
        for size in sizes:
            if not (found := _within_a_minute(solver, size)):
                break
            solved.append((size, *found))
        (numbers, memory), answer, seconds, peak = solved[-1]
        work = f"Largest labelled Selective Amnesia in a minute: {tool}"
        note = f"{numbers} numbers, memory {memory}, 50 turns; peak {peak / 1e6:,.0f} MB"
        if tool == "Oddsmith":
            yield Row(work, seconds, peak=peak, note=note.partition(";")[0])
        else:
            start = time.perf_counter()
            agree(oddsmith_labelled(numbers, memory), answer)
            yield Row(work, time.perf_counter() - start, tool, seconds, note=note)


if __name__ == "__main__":
    show(rows())

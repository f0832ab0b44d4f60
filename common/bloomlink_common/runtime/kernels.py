"""How a function becomes machine code, and how it runs on several threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain, takewhile
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import intrinsic

from bloomlink_common.runtime import progress
from bloomlink_common.runtime.kernel_cache import disk_cache

Function = TypeVar("Function", bound=Callable[..., Any])
Task = TypeVar("Task")
Result = TypeVar("Result")


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL while running."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = disk_cache(function)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A step of other kernels, which becomes part of their machine code."""
    return cast(Function, numba.njit(forceinline=True, error_model="numpy")(function))


def _popcount(_typing: Any, word: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


popcount: Callable[[Any], int] = intrinsic(_popcount)
"""The number of ones in a uint64, inside a kernel."""


def thread_count(threads: int | None) -> int:
    """The threads asked for, or one for each core that this process may use."""
    if threads:
        return threads
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_threads(
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int | None
) -> list[Result]:
    """Do the work on each task, and return the results in the tasks' order."""
    if (count := thread_count(threads)) == 1:
        return list(map(work, tasks))
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, tasks))


def ahead(
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int | None
) -> Iterator[Result]:
    """The results in order, each thread working on a later task while the caller uses one."""
    if (count := thread_count(threads)) == 1:
        yield from map(work, tasks)
        return
    with ThreadPoolExecutor(count) as pool:
        pending: deque[Future[Result]] = deque()
        for task in tasks:
            pending.append(pool.submit(work, task))
            if len(pending) > count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def drain(streams: Iterable[Iterable[object]], threads: int | None) -> None:
    """Run each stream to its end, side by side. After Ctrl-C, none goes past its next item."""
    stop = threading.Event()

    def run(stream: Iterable[object]) -> None:
        if not stop.is_set():
            deque(takewhile(lambda _: not stop.is_set(), stream), 0)

    if (count := thread_count(threads)) == 1:
        return run(chain.from_iterable(streams))
    with ThreadPoolExecutor(count) as pool:
        try:
            list(pool.map(run, streams))
        finally:
            stop.set()


def spans(count: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `count` items."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


class _CompilationBar(event.Listener):  # type: ignore[misc]
    """Says why the first run after installing is slow."""

    def __init__(self) -> None:
        self._depth = 0
        self._bar = ExitStack()

    def on_start(self, _event: Any) -> None:
        if not self._depth:
            self._bar.enter_context(progress.bar("Compiling, on the first run only"))
        self._depth += 1

    def on_end(self, _event: Any) -> None:
        self._depth -= 1
        if not self._depth:
            self._bar.close()


event.register("numba:compile", _CompilationBar())

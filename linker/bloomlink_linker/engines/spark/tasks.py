"""Running one function over a list of items, as a Spark stage."""

import gc
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from bloomlink_common.runtime import progress
from bloomlink_common.spark.sharing import attempted, raised, require_shared
from bloomlink_linker.engines.spark.folder import Folder

if TYPE_CHECKING:
    from pyspark import SparkContext

Item = TypeVar("Item")
Result = TypeVar("Result")

_TASKS_A_SLOT = 2


@dataclass(frozen=True)
class Tasks:
    context: "SparkContext"
    folder: Folder

    @property
    def slots(self) -> int:
        """How many tasks can run at once, for now."""
        return int(self.context.defaultParallelism)

    def each(
        self, stage: str, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """The work's result for each item, in order. Neither may hold a filter."""
        if not (items := list(items)):
            return []
        self.context.setJobDescription(stage)
        tasks = self.context.parallelize(items, min(len(items), _TASKS_A_SLOT * self.slots))
        with progress.bar(stage):
            outcomes = tasks.map(partial(_run, self.folder.path, work)).collect()
        return [raised(outcome) for outcome in outcomes]

    def once(self, stage: str, work: Callable[[], Result]) -> Result:
        """For work on something that grows with the rows, which the driver should not hold."""
        return self.each(stage, lambda _: work(), [None])[0]


def _run(folder: Path, work: Callable[[Any], Result], item: Any) -> Result | Exception:
    def checked() -> Result:
        require_shared(folder)
        return work(item)

    outcome = attempted(checked)
    # Spark collects garbage after every task, and would walk all of Numba's objects each time.
    gc.collect()
    gc.freeze()
    return outcome

"""Spark stages that exchange tables of arrays, through Spark's shuffle.

A stage has one task for each shard. A task gets what earlier stages sent to its shard, and sends
tables to any shard or notes to the driver. It sends the same however often it runs, so Spark can
repeat it when a machine is lost. Later stages read a shuffle again, so nothing needs a cache.
"""

import gc
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any, Self, TypeVar, dataclass_transform

import numpy as np
from pyspark import RDD, SparkContext

from bloomlink_common.arrays import Integers
from bloomlink_common.runtime import progress

Value = TypeVar("Value")
Kind = TypeVar("Kind", bound="Table")
Sent = Iterator[tuple[int | np.ndarray, Any]]
"""Each value after its shard, or a table after the shard of each of its rows."""
DRIVER = -1


@dataclass_transform(frozen_default=True)
class Table:
    """A subclass is a dataclass of arrays that have one length."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False)(cls)

    def __iter__(self) -> Iterator[Any]:
        return iter(vars(self).values())

    def __getitem__(self, rows: Any) -> Self:
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return type(self)(*(column.take(rows, axis=0) for column in self))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]


class Inbox:
    """What one shard was sent, in the order of its senders."""

    def __init__(self, shard: int, shards: int, received: Iterable[Any]) -> None:
        self.shard, self.shards = shard, shards
        self._values: dict[type, list[Any]] = defaultdict(list)
        for _, (_, value) in sorted(received, key=lambda message: message[1][0]):
            self._values[type(value)].append(value)

    def each(self, kind: type[Value]) -> list[Value]:
        return self._values[kind]

    def __getitem__(self, kind: type[Kind]) -> Kind:
        self._values[kind] = [table := kind.joined(self._values[kind])]
        return table

    def shard_of(self, random: np.ndarray) -> Integers:
        """For random 64-bit words, of which the shards are equal ranges."""
        return np.asarray((random >> np.uint64(32)).astype(np.int64) * self.shards >> 32)


@dataclass(frozen=True)
class Shuffle:
    sent: RDD
    notes: Inbox


@dataclass(frozen=True)
class Cluster:
    context: SparkContext
    shards: int
    made: list[RDD] = field(default_factory=list)

    def stage(self, name: str, work: Callable[[Inbox], Sent], *inputs: Shuffle) -> Shuffle:
        """The driver's notes are one more partition, so fetching them runs the stage."""
        # The inputs have one partitioner, so their union joins their partitions one to one.
        return self.start(
            name, work, reduce(RDD.union, (each.sent for each in inputs)), self.shards
        )

    def start(self, name: str, work: Callable[[Inbox], Sent], source: RDD, tasks: int) -> Shuffle:
        sent = source.mapPartitionsWithIndex(
            partial(_run, work, len(self.made), tasks, self.shards)
        )
        self.made.append(sent := sent.partitionBy(self.shards + 1, int))
        return Shuffle(sent, self._ask(name, lambda inbox: inbox, sent, self.shards))

    def ask(
        self, name: str, work: Callable[[Inbox], Value], *inputs: Shuffle, at: int = 0
    ) -> Value:
        """What the work makes of one shard."""
        return self._ask(name, work, reduce(RDD.union, (each.sent for each in inputs)), at)

    def _ask(self, name: str, work: Callable[[Inbox], Value], source: RDD, at: int) -> Value:
        self.context.setJobDescription(name)
        opened = partial(Inbox, at, self.shards)
        with progress.bar(name):
            found: list[Value] = self.context.runJob(source, lambda got: [work(opened(got))], [at])
        return found[0]


def _run(work: Any, stage: int, tasks: int, shards: int, task: int, received: Any) -> Sent:
    inbox = Inbox(task, shards, received)  # Spark ends a Python worker that leaves input unread
    for shard, value in work(inbox) if task < tasks else ():
        if isinstance(shard, int):
            yield shard % (shards + 1), ((stage, task), value)
            continue
        # Every shard gets a table, if only an empty one. So narrow a type gets a radix sort.
        order = np.argsort(shard.astype(np.min_scalar_type(shards)), kind="stable")
        parts = np.split(order, np.cumsum(np.bincount(shard, minlength=shards))[:-1])
        yield from enumerate(((stage, task), value[rows]) for rows in parts)
    # Spark collects garbage after every task, and would walk all of Numba's objects each time.
    gc.collect()
    gc.freeze()

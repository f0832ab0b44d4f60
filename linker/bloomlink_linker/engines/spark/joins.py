"""Joins as two stages: keys go to a partition by their value, and each partition is joined."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np

from bloomlink_common.runtime.kernels import spans
from bloomlink_linker.engines.spark.shards import Shards
from bloomlink_linker.engines.spark.tasks import Tasks
from bloomlink_linker.search import Join
from bloomlink_linker.search.joining import join_keys
from bloomlink_linker.search.pairs import pack, union, unpack

_COPY_ROWS = 1 << 9
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def join_shards(tasks: Tasks, shards: Shards, joins: Sequence[Join]) -> list[str]:
    """Send the joins' pairs to their shards, and return the names that they were sent under."""
    if not joins:
        return []
    widest = max(len(join.columns) for join in joins)
    partitions = max(1, -(-shards.count // shards.partition_rows(widest)))
    tasks.each("Dealing the keys", partial(_deal, shards, joins, partitions), range(len(shards)))
    work = partial(_join, shards, joins)
    names = tasks.each("Joining", work, product(range(len(joins)), range(partitions)))
    tasks.folder.delete(_name(*sent) for sent in product(range(len(joins)), range(len(shards))))
    return names


def _name(join: int, shard: int) -> str:
    return f"keys-{join}-{shard}"


def _keyed(join: Join) -> np.dtype[np.void]:
    return np.dtype([("node", np.int32), ("key", np.uint64, (len(join.columns),))])


def _deal(shards: Shards, joins: Sequence[Join], partitions: int, shard: int) -> None:
    span = shards.span(shard)
    words, columns = (
        shards.folder.mapped("words")[span],
        sorted({c for j in joins for c in j.columns}),
    )
    keys = np.empty((len(columns), len(words)), np.uint64)
    for block in spans(len(words), _COPY_ROWS):
        keys[:, block] = words[block].take(columns, axis=1).T
    for number, join in enumerate(joins):
        keyed = np.empty(len(words), _keyed(join))
        keyed["node"] = np.arange(span.start, span.stop)
        keyed["key"] = keys[np.searchsorted(columns, join.columns)].T
        partition = np.zeros(len(keyed), np.uint8)
        if partitions > 1:
            # Absent keys are all equal, and would crowd one partition.
            keyed = keyed[keyed["key"].all(axis=1)]
            mixed = keyed["key"].sum(axis=1) * _MIXER >> np.uint64(32)
            partition = mixed.astype(np.int64) * partitions >> 32
        shards.folder.send(_name(number, shard), keyed, partition, partitions)


def _join(shards: Shards, joins: Sequence[Join], task: tuple[int, int]) -> str:
    number, partition = task
    dtype, name = _keyed(joins[number]), f"joined-{number}-{partition}"
    parts = [shards.folder.receive(_name(number, n), dtype, partition) for n in range(len(shards))]
    node, keys = (np.concatenate([part[column] for part in parts]) for column in ("node", "key"))
    left, right = unpack(join_keys(np.ascontiguousarray(keys.T)).pairs)
    shards.send_pairs(name, union([pack(node[left], node[right])]))
    return name

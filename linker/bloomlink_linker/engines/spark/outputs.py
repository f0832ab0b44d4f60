"""The driver writes the run's files. It takes one shard at a time, and gathers them on its disk."""

import tempfile
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from bloomlink_common.formats.columns import Column
from bloomlink_common.formats.result_file import Result
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.engines.spark.clusters import Merges, Released, RowIds
from bloomlink_linker.engines.spark.shards import Shards
from bloomlink_linker.engines.spark.stages import Inbox, Sent, Shuffle
from bloomlink_linker.linkage import release, results
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.report import save_report
from bloomlink_linker.summary import Summary


def write_run(shards: Shards, clustered: Shuffle, summary: Summary, run: int, out: Path) -> None:
    """The files that `deliver` writes."""

    def arrays(inbox: Inbox) -> dict[str, np.ndarray]:
        rows = inbox[RowIds][np.argsort(inbox[RowIds].row)]
        merges = Merges.joined(inbox.each(Merges)[1:])  # without those that the shard itself made
        found = vars(rows) | vars(merges[np.argsort(-merges.height, kind="stable")])
        if shards.study.recipient:
            found["released"] = release.by_person(inbox[Released].rows)
        return found | {"party": shards.uploads.party_of(rows.row)}

    by_height, columns = _sort_merges(shards, clustered), dict[str, Any]()
    out.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        for shard in range(shards.cluster.shards):
            for name, values in shards.cluster.ask(
                "Writing", arrays, clustered, by_height, at=shard
            ).items():
                if name not in columns:
                    file = stack.enter_context(tempfile.TemporaryFile(dir=out))
                    columns[name] = Column(file, values[:0].copy())
                columns[name].append(values)
        _write(shards, columns, summary, run, out)


def _write(shards: Shards, columns: dict[str, Any], summary: Summary, run: int, out: Path) -> None:
    parties = [slice(*bounds) for bounds in pairwise(shards.uploads.starts.tolist())]
    handles, ids = ([*map(columns[name].part, parties)] for name in ("handle", "cluster_id"))
    if shards.study.recipient:
        uploaded = release.Uploaded(shards.study, columns["handle"], columns["empty"], run)
        release.write_released(columns["released"], summary, uploaded, handles, out)
        uploaded.save(out)
    else:
        each = (
            Result(run, *own, caution=summary.caution) for own in zip(handles, ids, strict=True)
        )
        results.save_results(out, summary.run.names, each)
        (out / release.HANDLES_FILE).unlink(missing_ok=True)
    tree = Dendrogram(len(columns["row"]), columns["left"], columns["right"], columns["height"])
    Linkage(tree, columns["confidence"], columns["party"], summary.threshold, summary.run).save(out)
    save_report(summary, out)


def _sort_merges(shards: Shards, clustered: Shuffle) -> Shuffle:
    """Shards become ranges of height. Heights often tie, so the sender is a second key."""
    keys = [1j * shard - own for shard, own in enumerate(clustered.notes.each(np.ndarray))]
    parts = np.array_split(np.sort(np.concatenate(keys)), len(keys))
    cuts = np.array([part[0] for part in parts[1:] if len(part)], complex)

    def deal(inbox: Inbox) -> Sent:
        yield np.searchsorted(cuts, 1j * inbox.shard - inbox[Merges].height), inbox[Merges]

    return shards.cluster.stage("Sorting the merges", deal, clustered)

"""From encoded files to results, stage by stage."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bloomlink_common.arrays import Flags, Integers
from bloomlink_common.spark.sharing import work_folder
from bloomlink_common.study.schema import Study
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.engines.spark.candidates import StoredCandidates
from bloomlink_linker.engines.spark.clusters import cluster_components
from bloomlink_linker.engines.spark.folder import Folder
from bloomlink_linker.engines.spark.scores import observed, score, scorer_of
from bloomlink_linker.engines.spark.search import search
from bloomlink_linker.engines.spark.shards import store_nodes
from bloomlink_linker.engines.spark.tasks import Tasks
from bloomlink_linker.engines.spark.uploads import Uploads
from bloomlink_linker.linkage.folders import deliver
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.linkage.pipeline import Job
from bloomlink_linker.linkage.release import HANDLES_FILE, Uploaded
from bloomlink_linker.options import Options
from bloomlink_linker.summary import SearchRun, Summary

if TYPE_CHECKING:
    from pyspark import SparkContext


@dataclass(frozen=True)
class _Outcome:
    """What the stages told the driver."""

    found: StoredCandidates
    search: SearchRun
    exclusive: Flags
    score_counts: Integers
    job: Job
    """Without the party of each row, which would grow with the rows."""


def link_on_spark(
    paths: Mapping[str, Path], study: Study, out: Path, options: Options, run: int = 1
) -> Summary:
    """Write to `out` what the embedded engine would. Every executor must see it and the paths."""
    from bloomlink_common.spark.session import spark_context  # which executors need not load

    uploads = Uploads.checked(paths, study)
    with spark_context("Bloomlink linker", options.master, options.threads) as context:
        return link_in(context, uploads, study, out, options, run)


def link_in(
    context: "SparkContext", uploads: Uploads, study: Study, out: Path, options: Options, run: int
) -> Summary:
    with work_folder(out) as folder:
        tasks = Tasks(context, Folder(folder))
        outcome = _link(tasks, uploads, study, options)
        finish = partial(_finish, uploads, study, outcome, run)
        draft, summary = tasks.once("Writing the results", finish)
        (out / HANDLES_FILE).unlink(missing_ok=True)
        for path in draft.iterdir():
            path.replace(out / path.name)
    return summary


def _link(tasks: Tasks, uploads: Uploads, study: Study, options: Options) -> _Outcome:
    job = Job(study.scheme, uploads.parties, np.empty(0, np.uint8), options, study.id)
    with job.stage("read", "Reading"):
        shards = store_nodes(tasks, uploads, study, options)
    with job.stage("search", "Searching"):
        found, searched = search(tasks, shards)
    with job.stage("score", "Scoring"):
        exclusive, counts = score(tasks, found)
    with job.stage("cluster", "Clustering"):
        cluster_components(tasks, found, exclusive)
    return _Outcome(found, searched, exclusive, counts, job)


def _finish(uploads: Uploads, study: Study, outcome: _Outcome, run: int) -> tuple[Path, Summary]:
    """Cluster IDs are random, so each attempt writes a folder of its own."""
    folder = outcome.found.shards.folder
    (linkage, empty), draft = _linkage(uploads, outcome), Path(tempfile.mkdtemp(dir=folder.path))
    deliver(linkage, Uploaded(study, folder.mapped("handles"), empty, run), draft)
    return draft, linkage.summary


def _linkage(uploads: Uploads, outcome: _Outcome) -> tuple[Linkage, Flags]:
    """Also marks the rows that had nothing to compare."""
    shards = outcome.found.shards

    def joined(*names: str) -> np.ndarray:
        parts = (f"{name}-{shard}" for name in names for shard in range(len(shards)))
        return np.concatenate([shards.folder.mapped(part) for part in parts])

    merges = joined("merges-of-copies", "merges-of-nodes")
    order = np.argsort(-merges["height"], kind="stable")
    left, right, height, confidence = (
        merges[column][order] for column in ("left", "right", "height", "confidence")
    )
    party = np.repeat(np.arange(len(uploads.parties), dtype=np.uint8), uploads.rows)
    scorer, seen = scorer_of(shards), observed(outcome.found, outcome.score_counts)
    job, empty = replace(outcome.job, party=party), np.zeros(len(party), np.bool_)
    empty[joined("empty")] = True
    counts = (np.bincount(own, minlength=len(uploads.rows)) for own in (party, party[empty]))
    run = job.run(scorer, outcome.search, seen, outcome.exclusive, *counts)
    dendrogram = Dendrogram(len(party), left, right, height)
    return Linkage(dendrogram, confidence, party, scorer.cut, run), empty

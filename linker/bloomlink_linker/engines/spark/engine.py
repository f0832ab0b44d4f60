"""From encoded files to results, stage by stage."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from pyspark.sql import SparkSession

from bloomlink_common.formats.invite import RECIPIENT
from bloomlink_common.formats.parties import by_party
from bloomlink_common.runtime.engines import is_url, location_name
from bloomlink_common.runtime.outputs import File
from bloomlink_common.spark.session import borrowed, spark_session
from bloomlink_common.spark.storage import Place, delivered, study_at
from bloomlink_common.study.schema import Study
from bloomlink_linker.engines.spark import clusters, outputs, scores, search
from bloomlink_linker.engines.spark.shards import Shards
from bloomlink_linker.engines.spark.stages import Cluster, Inbox
from bloomlink_linker.engines.spark.uploads import Uploads
from bloomlink_linker.linkage.idle_options import refuse_idle_options
from bloomlink_linker.linkage.pipeline import Job
from bloomlink_linker.linkage.run_files import check_run_folder, run_file_names
from bloomlink_linker.options import Options
from bloomlink_linker.summary import Run, Summary, aggregates, diagnostics, tally

_SHARD_ROWS, _SHARD_BYTES = 1 << 17, 1 << 26


def link_on_spark(
    spark: SparkSession | None,
    files: Sequence[File] | Mapping[str, File],
    study: Study | File,
    out: File,
    options: Options | None = None,
    *,
    force: bool = False,
    run: int = 1,
) -> Summary:
    """`linker link` in your own session, or with None in a new one. Files may be at URLs."""
    if not isinstance(files, Mapping):
        files = by_party([*map(str, files)], lambda file: Path(location_name(file)).stem)
    refuse_idle_options(options := options or Options(), agreed := study_at(study))
    if agreed.recipient:
        agreed.recipient.check_roster(list(files))
    readers, inputs = [RECIPIENT] if agreed.recipient else files, [*files.values(), study]
    if not is_url(out):
        check_run_folder(Path(out), readers, ".result", force=force, inputs=inputs)
    uploads = Uploads({party: Place.of(file) for party, file in files.items()}, agreed)
    rows = options.partition_rows or min(_SHARD_ROWS, _SHARD_BYTES // (8 * agreed.width))
    with delivered(out, run_file_names(readers), force=force) as folder, ExitStack() as stack:
        if not spark:
            spark = stack.enter_context(spark_session("Bloomlink", options.master, options.threads))
        context, made = stack.enter_context(borrowed(spark))
        cluster = Cluster(context, -(-sum(uploads.records) // rows), made)
        return _link(cluster, uploads, options, run, folder)


def _link(cluster: Cluster, uploads: Uploads, options: Options, run: int, out: Path) -> Summary:
    job = Job(uploads.study.scheme, uploads.parties, np.empty(0, "u1"), options, uploads.study.id)

    def describe(inbox: Inbox) -> Run:
        excerpt, scorer = scores.scorer_of(shards, models, inbox)
        seen = diagnostics.observe(scorer, inbox[scores.Scored].graph(excerpt), np.sum(counts, 0))
        return job.run(scorer, searched, seen, exclusive, np.diff(uploads.starts), shards.empty)

    with job.stage("read", "Reading"):
        shards = Shards(cluster, uploads, options)
    with job.stage("search", "Searching"):
        found, searched = search.search(shards)
    with job.stage("score", "Scoring"):
        models, scored, near = scores.score(shards, found)
        free, counts = zip(*scored[0].notes.each(tuple), strict=True)
        exclusive = np.all(free, axis=0)
        facts = cluster.ask("Describing the run", describe, shards.stored, near, *scored)
    with job.stage("cluster", "Clustering"):
        whole = clusters.gather_components(shards, scored)
        clustered = clusters.cluster(shards, whole, models, exclusive, facts)
    facts.seconds, (first, *rest) = job.seconds, clustered.notes.each(tally.Tally)
    summary = aggregates.summary_of(facts, facts.first_cut, sum(rest, first))
    outputs.write_run(shards, clustered, summary, run, out)
    return summary

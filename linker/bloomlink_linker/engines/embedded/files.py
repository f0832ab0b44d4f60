"""Linking encoded files with no network."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from bloomlink_common.study.schema import Study
from bloomlink_linker.linkage.folders import deliver
from bloomlink_linker.linkage.pipeline import link
from bloomlink_linker.linkage.release import Uploaded
from bloomlink_linker.options import Options
from bloomlink_linker.records.uploads import load_uploads
from bloomlink_linker.summary import Summary


def link_uploads(
    paths: Mapping[str, Path], study: Study, out: Path, options: Options, run: int = 1
) -> Summary:
    """Write the results, and the run that the operator keeps, to the folder `out`."""
    if study.recipient:
        study.recipient.check_roster(list(paths))
    start = time.perf_counter()
    records, handles = load_uploads(paths, study, out, options.threads)
    linkage = link(replace(records, disposable=True), options).after("read", start)
    deliver(linkage, Uploaded.of(study, handles, linkage, run), out)
    return linkage.summary

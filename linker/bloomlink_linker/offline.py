"""Linking encoded files with no network."""

from collections.abc import Sequence
from pathlib import Path

from bloomlink_common.parties import by_party
from bloomlink_common.study import Study
from bloomlink_linker.linkage import Linkage
from bloomlink_linker.options import Options
from bloomlink_linker.pipeline import link
from bloomlink_linker.results import random_cluster_ids, write_results
from bloomlink_linker.uploads import load_uploads


def link_files(files: Sequence[Path], study: Study, out: Path, options: Options) -> Linkage:
    """Write each party's result, and the run that the operator keeps, to the folder `out`."""
    paths = by_party(files)
    records, handles = load_uploads(paths, study, spill=out)
    linkage = link(records, options)
    write_results(out, list(paths), records.party, handles, random_cluster_ids(linkage.labels))
    linkage.save(out)
    return linkage

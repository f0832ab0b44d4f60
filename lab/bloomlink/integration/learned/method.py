"""Blocking, and then the linker's core on the values themselves."""

from bloomlink.integration.attributes import Pool
from bloomlink.integration.learned.blocking import blocking_keys, sharing_a_key
from bloomlink.integration.learned.comparator import Plaintext
from bloomlink.integration.learned.nodes import PooledNodes
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.linkage.pipeline import Job, link_candidates
from bloomlink_linker.records.nodes import Rows
from bloomlink_linker.summary import SearchRun


def link_plaintext(pool: Pool, job: Job) -> tuple[Linkage, list[str]]:
    """The linkage, and its blocking keys in words."""
    with job.stage("search", "Blocking"):
        keys = blocking_keys(pool)
        pairs = sharing_a_key(pool, keys, job.options.threads)
    nodes, rows = (
        PooledNodes.pooled(pool, job.parties, job.party),
        Rows(pool.first_row, pool.record),
    )
    search = SearchRun(candidates=len(pairs))
    linkage = link_candidates(job, nodes, rows, Plaintext(pool), pairs, search)
    return linkage, [" + ".join(map(str, key)) for key in keys]

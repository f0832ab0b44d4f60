"""Blocking, and then the linker's core on the values themselves."""

from bloomlink.integration.attributes import Pool
from bloomlink.integration.learned.blocking import blocking_keys, sharing_a_key
from bloomlink.integration.learned.comparator import Plaintext
from bloomlink.integration.learned.nodes import PooledNodes
from bloomlink.integration.learned.screening import MOST_UNSCREENED, screened
from bloomlink_linker.comparison import Comparator
from bloomlink_linker.comparison.variants import BestVectors, Variants
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.linkage.pipeline import Job, link_candidates
from bloomlink_linker.records.nodes import Rows
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.search.pairs import unpack
from bloomlink_linker.summary import SearchRun


def link_plaintext(pool: Pool, job: Job) -> tuple[Linkage, list[str]]:
    """The linkage, and its blocking keys in words."""
    nodes = PooledNodes.pooled(pool, job.parties, job.party)
    rows, model = Rows(pool.first_row, pool.record, pool.variants), None
    with job.stage("search", "Blocking"):
        comparator: Comparator = Plaintext(pool)
        if len(pool.variants):
            variants = Variants.of(pool.count + len(pool.variants), pool.variants)
            comparator = BestVectors(comparator, variants)
        keys = blocking_keys(pool)
        blocked = sharing_a_key(pool, keys, job.options.threads)
        if len(blocked) > MOST_UNSCREENED:
            model, blocked = screened(pool, nodes, rows, comparator, blocked, job.options.threads)
    pairs = rows.between_nodes(Pairs(*unpack(blocked)))
    search = SearchRun(candidates=len(pairs))
    linkage = link_candidates(job, nodes, rows, comparator, pairs, search, model)
    return linkage, [" + ".join(map(str, key)) for key in keys]

"""The paper's algorithms, as options of one pipeline: block, compare, keep a forest, cut."""

import math
import sys
from dataclasses import dataclass, replace

import numpy as np

from bloomlink.evaluation.pairs import pairs_among
from bloomlink.integration.attributes import NAMES, Pool
from bloomlink.integration.blocks import Block, mer_blocks
from bloomlink.integration.forest import Search, grown, no_links
from bloomlink.integration.record_distance import RecordDistance, Term
from bloomlink.integration.settings import Algorithm, Combination, Distance, Settings
from bloomlink.integration.thresholds import unlabelled_threshold
from bloomlink_common import limits
from bloomlink_common.arrays import Flags
from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.linkage.pipeline import Job
from bloomlink_linker.options import Method
from bloomlink_linker.summary import PartyRun, Run, SearchRun

_ROWS_WORTH_BLOCKING = 20_000


@dataclass(frozen=True)
class Earlier:
    """What an earlier run found, in the present run's rows."""

    rows: Flags
    forest: Dendrogram


def refuse_quadratic(algorithm: Algorithm | None, rows: int, earlier_rows: int = 0) -> None:
    most = limits.MAX_ALL_PAIRS_ROWS
    too_many = pairs_among(rows) - pairs_among(earlier_rows) > pairs_among(most)
    if too_many and algorithm not in (None, Algorithm.TPA):
        raise BloomlinkError(
            f"{str(algorithm).upper()} compares every pair, and takes at most {most:,} rows; "
            f"these files have {rows:,}. Use --algorithm tpa, or give no options."
        )


def record_distance(pool: Pool, settings: Settings) -> RecordDistance:
    combination = settings.distance or Combination.EDALL
    _check_attributes(pool, settings, combination)
    terms = []
    for name, attribute in pool.attributes.items():
        asked = name in NAMES or name in settings.compare or not combination.names_only
        weight = settings.weights.get(name, float(asked))
        usual = combination.for_names if name in NAMES else Distance.EDIT
        if weight:
            terms.append(Term(attribute, settings.compare.get(name, usual), weight))
    least = settings.min_shared or max(min(2, len(terms)), math.ceil(len(terms) / 2), 1)
    if least > len(terms):
        raise BloomlinkError(
            f"No pair can share {least} of the {len(terms)} attributes compared. "
            "Lower --min-shared, or give more attributes a weight."
        )
    return RecordDistance(tuple(terms), least, settings.proportional)


def _check_attributes(pool: Pool, settings: Settings, combination: Combination) -> None:
    known = ", ".join(pool.attributes)
    for name in (*settings.compare, *settings.weights):
        if name not in pool.attributes:
            raise BloomlinkError(f"The files have no attribute {name}. Choose from: {known}.")
    if combination is not Combination.EDALL and not pool.attributes.keys() & NAMES:
        raise BloomlinkError(
            f"{combination} needs a given or family name, and the files have only: {known}. "
            "Name the column with --map, or use --distance EDall."
        )


def completed(pool: Pool, settings: Settings) -> Settings:
    """The settings with a value for every choice that the user left open."""
    distance = record_distance(pool, settings)
    blocked = settings.mer or len(pool.record) > _ROWS_WORTH_BLOCKING
    algorithm = settings.algorithm or (Algorithm.TPA if blocked else Algorithm.IDS)
    if algorithm is Algorithm.TPA and "family" not in pool.attributes:
        raise BloomlinkError(
            "TPA blocks on the family name, and the files have none. "
            "Name its column with --map, use --algorithm ids, or give no options."
        )
    threshold = settings.threshold
    return replace(
        settings,
        distance=settings.distance or Combination.EDALL,
        min_shared=distance.min_shared,
        algorithm=algorithm,
        fced=not algorithm.keeps_dendrogram if settings.fced is None else settings.fced,
        mer=(settings.mer or 3) if algorithm is Algorithm.TPA else None,
        threshold=(
            unlabelled_threshold(pool, distance, settings.threads)
            if threshold is None
            else threshold
        ),
    )


def reach(settings: Settings) -> float:
    """The longest link that a run with these completed settings keeps."""
    assert settings.threshold is not None
    return math.inf if settings.algorithm is Algorithm.BIA else settings.threshold


def search_of(settings: Settings) -> Search:
    ordered = settings.algorithm is not None and settings.algorithm.keeps_dendrogram
    return Search(reach(settings), ordered, bool(settings.fced), settings.threads)


def link_by_distance(
    pool: Pool, job: Job, settings: Settings, earlier: Earlier | None
) -> tuple[Linkage, int]:
    """The linkage under completed settings, and how many pairs of records were compared."""
    assert settings.threshold is not None
    search = search_of(settings)
    with job.stage("compare", "Comparing"):
        tree, compared = linked_rows(pool, settings, search, earlier)
    rows = np.bincount(job.party).tolist()
    run = Run(
        method=Method.SINGLE,
        unit="distance",
        floor=min(search.ceiling, sys.float_info.max),
        first_cut=settings.threshold,
        hierarchical=search.ordered,
        parties=[PartyRun(name=p.name, rows=n) for p, n in zip(job.parties, rows, strict=True)],
        search=SearchRun(candidates=compared),
        seconds=job.seconds,
    )
    return Linkage(tree, np.ones(len(tree.height)), job.party, settings.threshold, run), compared


def linked_rows(
    pool: Pool, settings: Settings, search: Search, earlier: Earlier | None = None
) -> tuple[Dendrogram, int]:
    """The forest over all rows, and how many pairs of records were compared."""
    distance = record_distance(pool, settings)
    comparable = distance.comparable()
    old = np.zeros(pool.count, np.bool_)
    forest = no_links(pool.count)
    if earlier:
        old[pool.record[earlier.rows]] = True
        left, right = pool.record[earlier.forest.left], pool.record[earlier.forest.right]
        forest = Dendrogram(pool.count, left, right, earlier.forest.height)

    records = np.flatnonzero(comparable).astype(np.int32)
    groups = [records]
    if settings.mer:
        groups = mer_blocks(pool.attributes["family"], records, settings.mer)
    blocks = [Block.of(members, old) for members in groups]
    compared = sum(block.pair_count for block in blocks)
    if compared > limits.MAX_BLOCKED_PAIRS:
        raise BloomlinkError(
            f"TPA's blocks hold {compared:,} pairs, and it takes at most "
            f"{limits.MAX_BLOCKED_PAIRS:,}. Give no options"
            + (", or use --mer 4." if settings.mer == 3 else ".")
        )
    copies = np.where(comparable, 0.0, -np.inf)
    return pool.over_rows(grown(forest, blocks, distance, search), copies), compared

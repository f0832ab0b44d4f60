"""The linkage core, with no I/O: from candidates and a comparator to a dendrogram."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from bloomlink_common.arrays import Bytes, Flags, Indexes, Integers, Words
from bloomlink_common.runtime import progress
from bloomlink_common.study.schema import Study
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_linker.clustering.graph import cluster_rows, free_of_duplicates, merge_confidence
from bloomlink_linker.comparison import Comparator, RecordFilters, comparator_for
from bloomlink_linker.linkage.outcome import Compared, Linkage
from bloomlink_linker.linkage.search_plan import search_plan
from bloomlink_linker.model.scorer import Graph, Model, Scorer, fit_scorer
from bloomlink_linker.options import Options
from bloomlink_linker.records.nodes import Nodes, Rows, as_nodes
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.records.parties import Party, Records
from bloomlink_linker.search import candidates
from bloomlink_linker.summary import PartyRun, Run, SearchRun
from bloomlink_linker.summary.diagnostics import observe
from bloomlink_linker.summary.run import Observed


@dataclass(frozen=True)
class Job:
    """What a run is given, and what its stages note for the report."""

    scheme: Scheme | None
    """None for plaintext."""
    parties: tuple[Party, ...]
    party: Bytes
    """Each row's index into `parties`."""
    options: Options
    study_id: str | None = None
    apart: bool = False
    """Whether each party is clustered by its own rows alone, before the parties are merged."""
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def stage(self, name: str, description: str) -> Iterator[None]:
        start = time.perf_counter()
        with progress.bar(description):
            yield
        self.seconds[name] = time.perf_counter() - start

    def run(
        self,
        scorer: Scorer,
        search: SearchRun,
        observed: Observed,
        exclusive: Flags,
        *counts: Integers,
    ) -> Run:
        """The `counts` are each party's rows, and those of them that have nothing to compare."""
        free = dict(zip((party.name for party in scorer.nodes.parties), exclusive, strict=True))
        return Run(
            scheme=self.scheme,
            study_id=self.study_id,
            method=self.options.method,
            unit=scorer.unit,
            floor=scorer.floor,
            first_cut=scorer.cut,
            observed=observed,
            parties=[
                PartyRun(
                    name=p.name, rows=int(rows), empty_rows=int(blank), no_duplicates=free[p.name]
                )
                for p, rows, blank in zip(self.parties, *counts, strict=True)
            ],
            search=search,
            unseen=_unseen(scorer, *counts),
            seconds=self.seconds,
        )


def _unseen(scorer: Scorer, rows: Integers, empty: Integers) -> float:
    """For each true pair found, how many share no key or have a row with nothing to encode."""
    unseen = scorer.model.coverage.unseen if scorer.model.coverage else 0
    # Each party is taken to have links in proportion to its rows.
    filled = 1 - empty.sum() / max(rows.sum(), 1)
    return float((1 + unseen) / max(filled**2, 0.01) - 1)


def link(records: Records, options: Options) -> Linkage:
    """Search encoded records for candidates, and link those."""
    study = records.study
    job = Job(
        study.scheme, records.parties, records.party, options, study.id, study.keeps_parties_apart
    )
    with as_nodes(records, options.threads) as (nodes, words, rows):
        comparator = comparator_for(study, words, rows.variants)
        with job.stage("search", "Searching"):
            pairs, search, floors = find_candidates(study, nodes, words, rows, comparator, options)
        linkage = link_candidates(job, nodes, rows, comparator, pairs, search)
    return replace(linkage, searched=(rows, floors))


def find_candidates(
    study: Study,
    nodes: Nodes,
    words: Words,
    rows: Rows,
    comparator: Comparator | RecordFilters,
    options: Options,
) -> tuple[Pairs, SearchRun, tuple[float, ...]]:
    """Also gives the floor of each scan."""
    node = rows.of_records()

    def wanted(left: Indexes, right: Indexes, *probe: Indexes) -> Flags:
        so_far = rows.between_nodes(Pairs(left, right))
        scorer = fit_scorer(nodes, comparator, so_far, options, apart=study.keeps_parties_apart)
        asked = Pairs(*Pairs(*probe).sides(node))
        apart: Flags = asked.left != asked.right
        return apart & (scorer.score(asked).score >= scorer.cut)

    plan = search_plan(study, len(nodes), options.threshold)
    found = candidates(words, nodes.party[node], plan, options, wanted)
    pairs = rows.between_nodes(Pairs(found.left, found.right))
    search = SearchRun(
        method=options.search,
        candidates=len(pairs),
        compared=found.compared,
        trees=found.trees,
        recall=found.recall,
    )
    return pairs, search, found.floors


def link_candidates(
    job: Job,
    nodes: Nodes,
    rows: Rows,
    comparator: Comparator | RecordFilters,
    pairs: Pairs,
    search: SearchRun,
    model: Model | None = None,
) -> Linkage:
    """A `model` is fitted to the pairs unless one is given."""
    with job.stage("score", "Scoring"):
        scorer, graph, exclusive = fit_and_score(
            nodes, comparator, pairs, job.options, apart=job.apart, model=model
        )
    with job.stage("cluster", "Clustering"):
        dendrogram = cluster_rows(scorer, graph, rows, exclusive)
        confidence = merge_confidence(scorer, dendrogram, rows.node)
    counts = (
        np.bincount(p, minlength=len(job.parties)) for p in (job.party, job.party[rows.node < 0])
    )
    run = job.run(scorer, search, observe(scorer, graph), exclusive, *counts)
    return Linkage(dendrogram, confidence, job.party, scorer.cut, run, Compared(pairs, rows.node))


def fit_and_score(
    nodes: Nodes,
    comparator: Comparator | RecordFilters,
    pairs: Pairs,
    options: Options,
    *,
    apart: bool = False,
    model: Model | None = None,
) -> tuple[Scorer, Graph, Flags]:
    """Also gives the parties that hold no person twice."""
    vectors = None
    if isinstance(comparator, Comparator):
        vectors = comparator.compare(pairs, options.threads)
    if model:
        scorer = Scorer(nodes, comparator, model, options, ())
    else:
        scorer = fit_scorer(nodes, comparator, pairs, options, vectors, apart=apart)
    graph = scorer.score(pairs, vectors)
    return scorer, graph, free_of_duplicates(nodes, graph.pairs[graph.score >= scorer.cut])

"""From tables to clusters, by the learned distance or by one of the paper's."""

from collections.abc import Mapping
from dataclasses import replace

from bloomlink.integration import earlier_run, paper_method
from bloomlink.integration.attributes import pooled
from bloomlink.integration.earlier_run import Facts
from bloomlink.integration.learned.method import link_plaintext
from bloomlink.integration.settings import Settings
from bloomlink.integration.sources import Sources, gathered
from bloomlink_linker.linkage.cluster_files import Clustered, digest_of
from bloomlink_linker.linkage.pipeline import Job
from bloomlink_linker.options import Options
from bloomlink_linker.records.parties import Party
from bloomlink_owner.reading import Table


def integrate(
    tables: Mapping[str, Table], settings: Settings | None = None, earlier: Clustered | None = None
) -> Clustered:
    """Cluster the rows of each party's table. With `earlier`, the tables include its rows."""
    return integrated(*prepared(tables, settings or Settings(), earlier), earlier)


def prepared(
    tables: Mapping[str, Table], settings: Settings, earlier: Clustered | None
) -> tuple[Sources, Settings]:
    """The cleaned rows and the settings that apply, unless the job is too large."""
    if earlier:
        settings = earlier_run.inherited(settings, earlier)
    rows = sum(table.rows for table in tables.values())
    paper_method.refuse_quadratic(settings.algorithm, rows, len(earlier.labels) if earlier else 0)
    return gathered(tables, learned=settings.learned), settings


def integrated(sources: Sources, settings: Settings, earlier: Clustered | None = None) -> Clustered:
    places = earlier_run.places_of(earlier, sources) if earlier else None
    pool = pooled(sources.cleaned, sources.kinds, sources.coarse, sources.variants)
    options = Options(threshold=settings.threshold, threads=settings.threads)
    job = Job(None, tuple(map(Party, sources.ids)), sources.party, options)
    if settings.learned:
        linkage, keys = link_plaintext(pool, job)
        linkage = linkage if sources.person is None else linkage.spread(sources.person)
        compared = len(linkage.compared.pairs) if linkage.compared else 0
    else:
        settings, keys, links = paper_method.completed(pool, settings), [], None
        if earlier and places is not None:
            links = earlier_run.earlier_links(earlier, sources, places)
        linkage, compared = paper_method.link_by_distance(pool, job, settings, links)
    labels, unused = linkage.labels, 0
    if earlier and places is not None:
        labels, unused = earlier_run.carried_over(labels, earlier, places)
    facts = Facts(
        settings=replace(settings, threshold=linkage.threshold, threads=None),
        attributes=list(sources.kinds),
        keys=keys,
        compared=compared,
        digest="" if settings.learned else digest_of(sources.cleaned.frame()),
        next_cluster=max(int(labels.max()) + 1, unused),
    )
    return Clustered(linkage.noting(plaintext=facts.model_dump(mode="json")), sources.ids, labels)

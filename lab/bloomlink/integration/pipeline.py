"""From tables to clusters, by the learned distance or by one of the paper's."""

from collections.abc import Mapping
from dataclasses import replace

from bloomlink.integration import adding, paper_method
from bloomlink.integration.attributes import pooled
from bloomlink.integration.learned.method import learned_rows
from bloomlink.integration.result import Integration, Run, height_of
from bloomlink.integration.settings import EVEN_ODDS, Settings
from bloomlink.integration.sources import Sources, digest_of, gathered
from bloomlink_owner.reading import Table


def integrate(
    tables: Mapping[str, Table],
    settings: Settings | None = None,
    earlier: Integration | None = None,
) -> Integration:
    """Cluster the rows of each party's table. With `earlier`, the tables include its rows."""
    return integrated(*prepared(tables, settings or Settings(), earlier), earlier)


def prepared(
    tables: Mapping[str, Table], settings: Settings, earlier: Integration | None
) -> tuple[Sources, Settings]:
    """The cleaned rows and the settings that apply, unless the job is too large."""
    if earlier:
        settings = adding.inherited(settings, earlier)
    rows = sum(table.rows for table in tables.values())
    paper_method.refuse_quadratic(settings.algorithm, rows, len(earlier.labels) if earlier else 0)
    return gathered(tables), settings


def integrated(
    sources: Sources, settings: Settings, earlier: Integration | None = None
) -> Integration:
    places = adding.places_of(earlier, sources) if earlier else None
    pool = pooled(sources.cleaned, sources.kinds)
    if settings.learned:
        settings = replace(settings, threshold=settings.threshold or EVEN_ODDS)
        tree, compared, keys = learned_rows(pool, sources.party, settings.threads)
    else:
        settings, keys, links = paper_method.completed(pool, settings), [], None
        if earlier and places is not None:
            links = adding.earlier_links(earlier, sources, places)
        search = paper_method.search_of(settings)
        tree, compared = paper_method.linked_rows(pool, settings, search, links)
    labels = tree.cut(height_of(settings))
    if earlier and places is not None:
        labels = adding.carried_over(labels, earlier, places)
    run = Run(
        settings=replace(settings, threads=None),
        rows={party: len(ids) for party, ids in sources.ids.items()},
        attributes=list(sources.kinds),
        keys=keys,
        compared=compared,
        digest=digest_of(sources.cleaned),
        next_cluster=max(int(labels.max()) + 1, earlier.run.next_cluster if earlier else 0),
    )
    assert settings.threshold is not None
    return Integration(sources.ids, labels, tree, run, settings.threshold)

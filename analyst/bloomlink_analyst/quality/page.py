"""Filling the quality page's template."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bloomlink_analyst.quality.groups import Group, groups_of
from bloomlink_analyst.quality.measures import Measures, People
from bloomlink_analyst.tables import UNLINKED, PartyTable
from bloomlink_common import __version__
from bloomlink_common.formats.release import Release
from bloomlink_common.pages.counts import coarse, expected
from bloomlink_common.pages.templates import MOST_NAMED_PARTIES, filled, today
from bloomlink_common.runtime.outputs import Output

QUALITY_FILE = "quality.html"
QUALITY_PAGE = Output("a quality page", rb"(?s)\s*<!doctype html>.*<title>Link quality</title>")


@dataclass(frozen=True)
class _Party:
    name: str
    in_cohort: bool
    missing: int
    measures: Measures
    groups: dict[str, list[Group] | None]


def render(release: Release, tables: Sequence[PartyTable], by: Sequence[str]) -> str:
    facts, people = release.facts, People(release)
    in_cohort = {party.name: party.in_cohort for party in facts.parties}
    parties = [
        _Party(
            table.name,
            in_cohort[table.name],
            table.missing,
            people.measures(table.rows, np.zeros(len(table.rows), np.int64), 1)[0],
            {column: groups_of(table, column, people) for column in by},
        )
        for table in tables
    ]
    return filled(
        Path(__file__).with_name("page.html"),
        facts=facts,
        people=people,
        parties=parties,
        by=by,
        made=today(),
        version=__version__,
        most_named=MOST_NAMED_PARTIES,
        unlinked=UNLINKED,
        coarse=coarse,
        expected=expected,
    )

"""A rehearsal of the protocol in one process. The linker's code gets only encoded records.

Their field filters are not locked, which changes no distance and saves most of the memory.
"""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bloomlink_common.arrays import Indexes
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.kernels import in_threads
from bloomlink_common.study.schema import Study
from bloomlink_linker.linkage.idle_options import refuse_idle_options
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.linkage.pipeline import link
from bloomlink_linker.options import Options
from bloomlink_linker.records.parties import Party, Records
from bloomlink_owner.drafting import Choices, Profile, cautions, describe, study_from
from bloomlink_owner.reading import Table
from bloomlink_owner.secret import Secret
from bloomlink_owner.uploads.records import encode_in_memory

REHEARSAL_SECRET = Secret(b"bloomlink rehearsal, not secret.")
"""Public, which is harmless because a rehearsal's filters are never written or sent."""
REHEARSAL_STUDY_ID = "0" * 32


@dataclass(frozen=True)
class Rehearsal:
    study: Study
    linkage: Linkage
    """Its rows are the tables', one table after another."""
    cautions: list[str]


def rehearse(
    tables: Mapping[str, Table],
    choices: Choices | None = None,
    options: Options | None = None,
    *,
    study: Study | None = None,
    secret: Secret | None = None,
    no_duplicates: frozenset[str] = frozenset(),
) -> Rehearsal:
    """Draft a study unless one is given, encode each party's table alone, and link."""
    choices, options = choices or Choices(), options or Options()
    if unknown := no_duplicates - tables.keys():
        raise BloomlinkError(
            f"--no-duplicates names {min(unknown)}, but the parties are {', '.join(tables)}."
        )
    if study and choices not in (Choices(), Choices(scheme=study.scheme)):
        raise BloomlinkError("The study already fixes the encoding. Leave out its options.")
    start, warnings = time.perf_counter(), []
    if study is None:
        with progress.bar("Drafting the study"):
            whole = any(table.whole_name for table in tables.values())
            measure = partial(describe, whole_names=whole)
            described = in_threads(measure, tables.values(), options.threads)
        profiles = dict(zip(tables, described, strict=True))
        study = rehearsal_study(profiles, choices, tables)
        warnings = cautions(study, profiles)
    refuse_idle_options(options, study)
    records = encode_tables(tables, study.unlocked(), secret or REHEARSAL_SECRET, options.threads)
    parties = tuple(Party(name, name in no_duplicates) for name in tables)
    linkage = link(replace(records, parties=parties, disposable=True), options)
    linkage = linkage.spread(person_of_rows(tables.values()))
    return Rehearsal(study, linkage.after("draft and encode", start), warnings)


def person_of_rows(tables: Iterable[Table]) -> Indexes:
    """For each row of one table after another, which of all their people it is."""
    people, start = [], 0
    for table in tables:
        people.append(table.person + start)
        start += table.people
    return np.concatenate(people)


def rehearsal_study(
    profiles: Mapping[str, Profile], choices: Choices, tables: Mapping[str, Table]
) -> Study:
    # A lone file is being cleared of its own duplicates: no other party is to come.
    alone = sum(table.people for table in tables.values()) if len(tables) == 1 else None
    return study_from(
        list(profiles.values()),
        replace(
            choices,
            study_id=choices.study_id or REHEARSAL_STUDY_ID,
            expected_rows=choices.expected_rows or alone,
        ),
    )


def encode_tables(
    tables: Mapping[str, Table], study: Study, secret: Secret, threads: int | None = None
) -> Records:
    """The records of every table's people, one table after another."""
    counts = [table.people for table in tables.values()]
    words, variants = encode_in_memory(tables.values(), study, secret, threads)
    party = np.repeat(np.arange(len(tables), dtype=np.uint8), counts)
    return Records(study, tuple(map(Party, tables)), words, party, variants=variants)

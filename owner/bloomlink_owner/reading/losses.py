"""Columns that would be lost in silence: those that go unused, and those that cannot be read."""

from collections.abc import Iterator, Mapping, Sequence, Set

import polars as pl

from bloomlink_owner.reading.cleaner import Cleaner
from bloomlink_owner.reading.columns import contents
from bloomlink_owner.reading.columns.headers import header_words, is_about_birth, is_about_others
from bloomlink_owner.reading.columns.roles import unknown_columns
from bloomlink_owner.reading.gaps import says_nothing
from bloomlink_owner.reading.sources.source import Source

_NAME_WORDS = {"name", "nm", "nome", "nombre", "nom", "naam", "surname"}
_NOUNS = {
    "name": "people's names",
    "given": "given names",
    "family": "family names",
    "birth_date": "birth dates",
    "street": "addresses",
}
_REMEDIES = {
    "sex": "If it has codes of its own, pass --sex-codes MALE,FEMALE, such as 1,0. ",
    "birth_date": "If they are in an unusual order, pass --date-order. ",
}


def unused_columns(
    source: Source, cleaner: Cleaner, spare: Sequence[int], fields: Set[str]
) -> Iterator[str]:
    """A message for each `spare` column that looks like a field that the cleaner's rows lack."""
    if not (unknown := unknown_columns(source, spare)):
        return
    needed = {"given", "family", "birth_date", "street"}
    lacking = needed - {name for name in needed & fields if cleaner.with_placeholders(name).count()}
    if (
        "birth_date" not in lacking
        and cleaner.with_placeholders("birth_date").str.ends_with("00").all()
    ):
        lacking.add("birth_day")
    for position in unknown if lacking else ():
        header, values = source.columns[position], contents.values_of(cleaner.chunk[:, position])
        if len(values) >= contents.FEW_VALUES and (role := _likeness(header, values, lacking)):
            yield (
                f"{source.name}, column {header} looks like {_NOUNS[role]}, which no other column "
                f'gives. Pass --map "{header}={role}" to use it, or --map "{header}=ignore".'
            )


def _likeness(header: str, values: pl.Series, lacking: set[str]) -> str | None:
    birth = is_about_birth(header)
    if is_about_others(header) and not birth:
        return None
    whole = contents.has_whole_dates(values)
    undated = "birth_date" in lacking or ("birth_day" in lacking and whole)
    if undated and ((birth and whole) or contents.birth_date_role(values)):
        return "birth_date"
    if "street" in lacking and contents.holds_homes(values):
        return "street"
    if birth or not (names := sorted(lacking & {"given", "family"})):
        return None
    role = contents.name_role(values)
    if not role and _NAME_WORDS & set(header_words(header)) and contents.is_varied_text(values):
        role = "name" if len(names) > 1 else names[0]
    return role if role in (*names, "name") else None


def unreadable_columns(
    source: Source, cleaner: Cleaner, columns: Mapping[str, list[int]]
) -> Iterator[str]:
    """A message for each field most of whose filled cells, in the cleaner's chunk, are no value."""
    for name, positions in columns.items():
        values = cleaner.with_placeholders(name)
        if values.null_count() < contents.FEW_VALUES:
            continue
        _, silent = says_nothing(cleaner, name, positions)
        lost = int((values.is_null() & ~silent).sum())
        # Of two codes, an unknown one may be the rarer.
        if lost >= contents.FEW_VALUES and lost > values.count() * (0.5 if name == "sex" else 1):
            header = source.columns[positions[0]]
            yield (
                f"{source.name}, column {header}: most cells cannot be read as {name}. "
                f"`owner check --show-values` shows them. {_REMEDIES.get(name, '')}"
                f'Say what the column holds with --map, or pass --map "{header}=ignore".'
            )

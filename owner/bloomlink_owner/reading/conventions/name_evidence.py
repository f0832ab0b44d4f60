"""Which of two names is the given one, from the way that the names behave in the file.

Each test compares the name that should be the given one, `first`, with the other, `last`. It
answers True if they are the other way round, False if they are not, and None if it cannot tell.
The first answer holds. Which kind of name is the more varied is no test: that differs by country.
"""

import math
from collections.abc import Iterator

import polars as pl

from bloomlink_owner.cleaning import names, sex
from bloomlink_owner.cleaning.distinct import CELL, in_steps
from bloomlink_owner.cleaning.text import alphanumeric
from bloomlink_owner.reading.cleaner import role_cells
from bloomlink_owner.reading.columns.contents import share
from bloomlink_owner.reading.columns.name_lists import name_lists
from bloomlink_owner.reading.columns.roles import Roles

_FEWEST_ROWS = 12
_STANDARD_ERRORS = 4
"""A difference of so many arises by chance in about one file in 16,000."""
_SEX_MARGIN, _COHORT_MARGIN = 0.2, 0.1
"""How much more often people of one given name agree than people of one family name, at least."""
_COHORT_YEARS = 10
_MAJORITY = 3

_FIRST, _LAST = pl.col("first"), pl.col("last")


def are_exchanged(sample: pl.DataFrame, roles: Roles) -> bool | None:
    """Whether the given column holds the family names, and the family column the given names."""
    if sample.height < _FEWEST_ROWS:
        return None
    first, last = (names.given_name(role_cells(sample, roles, end)) for end in ("given", "family"))
    return _is_turned(_context(sample, roles).with_columns(first=first, last=last))


def leading_families(sample: pl.DataFrame, roles: Roles, role: str) -> int | None:
    """How many family names come before the given name in a column of whole names."""
    if sample.height < _FEWEST_ROWS:
        return None
    cells = role_cells(sample, roles, role)
    # A name with a comma says which part is which.
    plain = cells.set(cells.str.contains(r"[,^\p{Han}\p{Hangul}]").fill_null(False), None)
    words = names.name_words(plain).str.split(" ")
    long = words.list.eval(pl.element().filter(pl.element().str.len_bytes() > 1))
    people = (
        _context(
            sample, roles if role == "name" else {}
        )  # a row's sex and age are not its mother's
        .with_columns(words=words, long=long, first=long.list.first(), last=long.list.last())
        .filter(pl.col("long").list.len() > 1)
    )
    turned = _is_turned(people)
    if turned is None:
        turned = _by_initials(people)
    return None if turned is None else int(turned) + int(turned and _has_two_families(people))


def _context(sample: pl.DataFrame, roles: Roles) -> pl.DataFrame:
    """Each row's sex, birth and home, as far as they are known before the file is surveyed."""
    born = role_cells(sample, roles, "birth_date" if "birth_date" in roles else "birth_year")
    code = in_steps(role_cells(sample, roles, "sex", "is_male", "is_female"), alphanumeric(CELL))
    return pl.DataFrame(
        {
            "sex": code.replace({word: to for word, to in sex.WORDS.items() if len(word) > 1}),
            "born": born,
            "year": born.str.extract(r"(?:^|\D)((?:19|20)\d\d)").cast(pl.Int32),
            "home": role_cells(sample, roles, "house_number", "street"),
        }
    )


def _is_turned(people: pl.DataFrame) -> bool | None:
    people = people.drop_nulls(["first", "last"]).unique(["first", "last"], maintain_order=True)
    return next((answer for answer in _answers(people) if answer is not None), None)


def _answers(people: pl.DataFrame) -> Iterator[bool | None]:
    """The surest and cheapest tests come first."""
    code, year = pl.col("sex"), pl.col("year")
    yield _by_agreement(people.drop_nulls("sex"), code == code.shift(), _SEX_MARGIN)
    yield _by_households(people)
    yield _by_lists(people, worldwide=False)
    yield _by_lists(people, worldwide=True)
    # Two rows of one year may be one person.
    near = pl.when(year != year.shift()).then((year - year.shift()).abs() <= _COHORT_YEARS)
    yield _by_agreement(people.drop_nulls("year"), near, _COHORT_MARGIN)


def _by_agreement(people: pl.DataFrame, agrees: pl.Expr, margin: float) -> bool | None:
    """People of one given name tend to have one sex and one age. A two-proportion z-test."""
    shuffled = people.sort(pl.struct(_FIRST, _LAST).hash())
    first, last = (
        shuffled.sort(name, maintain_order=True)
        .select(agrees.filter(name == name.shift()).drop_nulls())
        .to_series()
        for name in (_FIRST, _LAST)
    )
    if first.is_empty() or last.is_empty():
        return None
    difference, pooled = share(last) - share(first), share(pl.concat([first, last]))
    error = math.sqrt(pooled * (1 - pooled) * (1 / len(first) + 1 / len(last)))
    return bool(difference > 0) if abs(difference) > max(margin, _STANDARD_ERRORS * error) else None


def _by_households(people: pl.DataFrame) -> bool | None:
    """People at one address share a family name."""
    home, born = pl.col("home"), pl.col("born")
    relatives = (home == home.shift()) & (home != "") & (born != born.shift()).fill_null(True)
    ordered = people.sort(home, pl.struct(_FIRST, _LAST).hash())
    shared = ordered.select(((name == name.shift()) & relatives).sum() for name in (_FIRST, _LAST))
    return _vote(*shared.row(0))


def _by_lists(people: pl.DataFrame, *, worldwide: bool) -> bool | None:
    """Both names must point the same way, since some peoples take given names as family names."""
    if people.height < _FEWEST_ROWS:
        return None
    lists = name_lists(worldwide=worldwide)

    def known(words: pl.Series) -> tuple[int, int]:
        given, family = words.is_in(lists.given), words.is_in(lists.family)
        return int((given & ~family).sum()), int((family & ~given).sum())

    # Some rows have their names the other way round, so a word counts only where it is commoner.
    places = pl.concat([people.select(word=_FIRST, side=1), people.select(word=_LAST, side=-1)])
    sides = places.group_by("word").sum()
    first_given, first_family = known(sides.filter(pl.col("side") > 0)["word"])
    last_given, last_family = known(sides.filter(pl.col("side") < 0)["word"])
    if (first_family - first_given) * (last_given - last_family) <= 0:
        return None
    return _vote(first_family + last_given, first_given + last_family)


def _by_initials(people: pl.DataFrame) -> bool | None:
    """A middle initial follows the given name."""
    words = pl.col("words").filter(pl.col("words").list.len() > 2).list
    at_end, inside = ((word.str.len_bytes() == 1).sum() for word in (words.last(), words.get(1)))
    return _vote(*people.select(at_end=at_end, inside=inside).row(0))


def _vote(turned: int, usual: int) -> bool | None:
    """A sign test, which also needs a large majority."""
    sure = abs(turned - usual) > _STANDARD_ERRORS * math.sqrt(turned + usual)
    return turned > usual if sure and max(turned, usual) >= _MAJORITY * min(turned, usual) else None


def _has_two_families(people: pl.DataFrame) -> bool:
    """Whether most names are long, and their second words come first in others, not last."""
    second = people.filter(pl.col("long").list.len() > 2)["long"].list.get(1)
    families, givens = (int(second.is_in(people[end].implode()).sum()) for end in ("first", "last"))
    return 2 * len(second) > people.height and families > givens

"""What one header says that its column holds."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations, product

from anyascii import anyascii

from bloomlink_owner.cleaning.text import to_ascii
from bloomlink_owner.reading.columns.former import FORMER
from bloomlink_owner.reading.columns.standards import STANDARD_HEADERS
from bloomlink_owner.reading.columns.synonyms import (
    ALIAS_WORDS,
    BIRTH_WORDS,
    DATE_PART_WORDS,
    FILLERS,
    FORMER_WORDS,
    LOCAL_NUMBERS,
    NOT_OF_A_PERSON,
    NUMBER_WORDS,
    NUMBERED,
    OTHERS,
    PARENTS,
    PEOPLE,
    PERSON_NUMBERS,
    SYNONYMS,
)

_FILLERS = frozenset(FILLERS.split())
_OTHERS = frozenset(OTHERS.split())
_BIRTH = frozenset(BIRTH_WORDS.split())
_DATE_PARTS = {word: role for role, words in DATE_PART_WORDS.items() for word in words.split()}
_PARENTS = {word: parent for parent, words in PARENTS.items() for word in words.split()}
_PARENT_PARTS = {"name": "", "given": "_given", "middle": "_middle", "family": "_family"}
_OF_A_MOTHER = {"birth_date": "_birth_date", "former_family": "_family"}
_FORMER, _ALIAS = frozenset(FORMER_WORDS.split()), frozenset(ALIAS_WORDS.split())
FINDINGS = ("death_date", "birth_order")
"""Linkage fields that are also what an analyst studies."""
_OWN_NUMBERS = set(PERSON_NUMBERS.split()) | {
    "".join(words)
    for pair in product(NUMBERED.split(), NUMBER_WORDS.split())
    for words in (pair, pair[::-1])
}
_NOT_OWN = _OTHERS.union(_PARENTS, NOT_OF_A_PERSON.split()) - {
    "id",
    "hospital",
    "clinic",
    "facility",
}
_SECONDS = {"given": "middle", "family": "second_family", "street": "unit"}
_LONGEST_HEADER = 100
_MOST_WORDS = 10


@dataclass(frozen=True)
class Meaning:
    role: str
    rank: tuple[int, ...]
    """Of two columns with one role, the lower rank is the likelier."""


def header_key(header: str) -> str:
    """A header without its case, accents, spacing and punctuation."""
    return re.sub("[^a-z0-9]", "", to_ascii(header))


def header_words(header: str) -> list[str]:
    spaced = re.sub("(?<=[a-z])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])", " ", anyascii(header))
    return re.findall("[a-z]+|[0-9]+", re.sub(r"(?<=.)[(\[].*[)\]]", " ", spaced).lower())


def is_about_others(header: str) -> bool:
    words = header_words(header)
    return any(word in _OTHERS or word in _PARENTS for word in words)


def is_about_birth(header: str) -> bool:
    """Whether a header mentions a birth, and nothing that would make it another person's."""
    words = header_words(header)
    rest = [word for word in words if word not in _BIRTH]
    return len(rest) < len(words) and not is_about_others(" ".join(rest))


def is_misleading(header: str) -> bool:
    """Whether a standard layout gives this name to a column that is no linkage field."""
    return STANDARD_HEADERS.get(header_key(header), ("",))[0] == "ignore"


def is_person_number(header: str) -> bool:
    """Whether a header may be that of the party's own number for the row's person."""
    header = header.replace("#", " no")
    return _NOT_OWN.isdisjoint(header_words(header)) and not _runs(header).isdisjoint(_OWN_NUMBERS)


def former_group(header: str) -> tuple[int, str]:
    """What the headers of one former name or address share. A maiden name stands alone."""
    words = header_words(header)
    if _FORMER.isdisjoint(words) and (_ALIAS.isdisjoint(words) or len(words) == 1):
        return 0, header_key(header)
    ordinal = words[-1] if words[-1].isdigit() and "line" not in words else "1"
    return 1 + _FORMER.isdisjoint(words), ordinal


def _runs(header: str) -> set[str]:
    """Every stretch of a header's words, run together."""
    words = header_words(header[:_LONGEST_HEADER])[:_MOST_WORDS]
    return {"".join(words[start:stop]) for start, stop in combinations(range(len(words) + 1), 2)}


def is_personal(header: str) -> bool:
    """Whether a column may identify someone: the row's person, a relative or a doctor."""
    found, runs = meaning(header), _runs(header)
    return (
        (found is not None and found.role not in ("year", "month", "day", "number"))
        or header_key(header) in STANDARD_HEADERS
        or not runs.isdisjoint((*_synonyms(strong=True), *LOCAL_NUMBERS.split(), "address"))
        or bool(runs & {"name", "nome", "nombre", "nom"} and runs & set(PEOPLE.split()))
    )


@cache
def _synonyms(*, strong: bool = False) -> dict[str, tuple[str, int]]:
    return {
        word: (role, position)
        for role, text in SYNONYMS.items()
        for position, word in enumerate((text.partition("|")[0] if strong else text).split())
    }


@lru_cache(maxsize=4096)
def meaning(header: str) -> Meaning | None:
    if standard := STANDARD_HEADERS.get(header_key(header[:_LONGEST_HEADER])):
        return None if standard[0] == "ignore" else Meaning(standard[0], (0, 0, standard[1], 1))
    words = header_words(header[:_LONGEST_HEADER])
    ordinal = int(words.pop()) if words and words[-1].isdigit() else 1
    if len(words) > _MOST_WORDS or any(word.isdigit() for word in words):
        return None
    found = _parent(words) or _exact(words) or _date_part(words) or _run_together(words)
    found = found or _former(words) or _contained(words)
    if found is None:
        return None
    role = _SECONDS.get(found.role, found.role) if ordinal == 2 else found.role
    if role == "former_street" and ordinal == 2 and "line" in words:
        role = "former_unit"
    return Meaning(role, ("mailing" in words or "mail" in words[:-1], *found.rank, ordinal))


def _exact(words: list[str]) -> Meaning | None:
    """The synonym that remains after dropping as few filler words as possible."""
    readings = [("", 0)]
    for word in words:
        dropped = [(text, count + 1) for text, count in readings if word in _FILLERS]
        readings = [(text + word, count) for text, count in readings] + dropped
    known = [(count, -len(text), text) for text, count in readings if text in _synonyms()]
    # In "mailing address city" and "city name", the meaning is in the word that is no filler.
    telling = [reading for reading in known if not reading[0] or reading[2] not in _FILLERS]
    if not telling and len(words) > 1 and words[-1] in ("name", "nome"):
        named = _exact(words[:-1])
        return named if named and named.role in ("place", "region") else None
    if not (telling or any(text in ("address", "addr") for *_, text in known)):
        return None
    role, position = _synonyms()[min(telling or known)[2]]
    return Meaning(role, (0, position))


def _former(words: list[str]) -> Meaning | None:
    """previous_address and alias_first_name."""
    rest = [word for word in words if word not in _FORMER | _ALIAS]
    if len(rest) == len(words) or not (found := _exact(rest)):
        return None
    role = found.role if found.role in ("phone", "email") else f"former_{found.role}"
    known = role == found.role or FORMER.fullmatch(role)
    return Meaning(role, (2 + _FORMER.isdisjoint(words), *found.rank)) if known else None


def _date_part(words: list[str]) -> Meaning | None:
    """DOB_MO and birth_mnth."""
    rest = [word for word in words if word not in _BIRTH and word not in _FILLERS]
    if len(rest) == 1 and rest[0] in _DATE_PARTS and not _BIRTH.isdisjoint(words):
        return Meaning(_DATE_PARTS[rest[0]], (1, 0))
    return None


def _run_together(words: list[str]) -> Meaning | None:
    """PATIENTLASTNAME and nomedamae, whose words nothing separates."""
    if len(words) != 1:
        return None
    for part in sorted(_PARENTS.keys() | {word for word in _FILLERS if len(word) > 1}):
        before, found, after = words[0].partition(part)
        if found and (part in _PARENTS or len(part) > 2 or (before and after)):
            pieces = [piece for piece in (before, part, after) if piece]
            if part in _PARENTS:
                pieces = [re.sub("d[aeo]$", "", piece) for piece in pieces]
            if result := _parent(pieces) or _exact(pieces):
                return result
    return None


def _contained(words: list[str]) -> Meaning | None:
    """The longest unmistakable synonym among other words, as in `src_first_name`."""
    strong = _synonyms(strong=True)
    for length in range(len(words), 0, -1):
        for start in range(len(words) - length + 1):
            found = strong.get("".join(words[start : start + length]))
            rest = words[:start] + words[start + length :]
            if found and not is_about_others(" ".join(rest)):
                return Meaning(found[0], (1, found[1]))
    return None


def _parent(words: list[str]) -> Meaning | None:
    parents = [_PARENTS[word] for word in words if word in _PARENTS]
    if len(parents) != 1:  # a father's father is no parent
        return None
    rest = [word for word in words if word not in _PARENTS]
    part = Meaning("name", (0, 99)) if _FILLERS.issuperset(rest) else _exact(rest)
    parts = _PARENT_PARTS | (_OF_A_MOTHER if parents[0] == "mother" else {})
    if part is None or part.role not in parts:
        return None
    return Meaning(parents[0] + parts[part.role], (part.role == "former_family", *part.rank[1:]))

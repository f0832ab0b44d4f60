import random

import polars as pl
import pytest
from faker import Faker

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.encoded_file import open_encoded
from bloomlink_common.study.schema import Names
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_owner.drafting import Choices, draft_study
from bloomlink_owner.reading import ReadOptions, open_table
from bloomlink_owner.secret.sharing import new_secret
from bloomlink_owner.steps.encoding import encode, update
from bloomlink_owner.uploads.row_map import read_row_map
from tests.owner.reading.tables import cleaned, read

LOCALES = ["en_US", "pt_BR", "de_DE", "pl_PL", "tr_TR", "it_IT", "ru_RU", "fi_FI"]


def people(locale, count):
    fake = Faker(locale)
    fake.seed_instance(count)
    rows = []
    while len(rows) < count:
        sex = fake.random_element(["male", "female"])
        first, last = (getattr(fake, f"{part}_name_{sex}")() for part in ("first", "last"))
        if (first + last).isalpha():
            rows.append((first, last, sex))
    return pl.DataFrame(rows, ["first", "last", "sex"], orient="row")


def unlisted_people(count, givens, families):
    """Names that no list holds. People live in pairs, and given names go out of fashion."""
    draw = random.Random(count)

    def word():
        return "".join(draw.choice("bdgkqxz") + draw.choice("aiu") for _ in range(4))

    given, family = [word() for _ in range(givens)], [word() for _ in range(families)]
    homes = [draw.choice(family) for _ in range(count)]
    rows = []
    for row in range(count):
        name = draw.randrange(givens)
        born = f"{1930 + 60 * name // givens + draw.randrange(25)}-03-{1 + row % 28:02}"
        rows.append((given[name], homes[row // 2], "MF"[name % 2], f"{row // 2 + 1} Elm St", born))
    return pl.DataFrame(rows, ["first", "last", "sex", "street", "dob"], orient="row")


def writings(frame):
    """The same people with their name columns right, exchanged, and joined either way."""
    yield frame
    yield frame.rename({"first": "last", "last": "first"})
    for order in (["first", "last"], ["last", "first"]):
        yield frame.with_columns(name=pl.concat_str(order, separator=" ")).drop(order)


def names(frame, **options):
    return read(frame, Names.WHOLE, **options).select("given", "family")


@pytest.mark.parametrize("locale", LOCALES)
@pytest.mark.parametrize(("rows", "dropped"), [(1_000, []), (150, ["sex"])])
def test_names_are_read_alike_in_either_order(locale, rows, dropped):
    frame = people(locale, rows).drop(dropped)
    expected = names(frame, mapping={"first": "given", "last": "family"})
    assert all(names(written).equals(expected) for written in writings(frame))


@pytest.mark.parametrize("clue", ["sex", "street", "dob"])
@pytest.mark.parametrize(("givens", "families"), [(100, 900), (600, 20)])
def test_unlisted_names_show_their_order_whichever_kind_is_the_more_varied(clue, givens, families):
    frame = unlisted_people(2_000, givens, families).select("first", "last", clue)
    assert all(names(written)["given"].equals(frame["first"]) for written in writings(frame))


def test_weak_evidence_leaves_the_header_its_word():
    few = people("en_US", 8).rename({"first": "last", "last": "first"})
    unknown = unlisted_people(2_000, 600, 20).select("first", "last")
    for frame in (few, unknown):
        assert names(frame)["given"].equals(frame["first"].str.to_lowercase())


def test_the_decision_is_printed_and_can_be_overruled():
    frame = people("en_US", 300)
    _, exchanged, _, turned = writings(frame)
    for written, remark, overruled in [
        (exchanged, "were exchanged", {"mapping": {"first": "given"}}),
        (turned, "read as family-first", {"name_order": "given-first"}),
    ]:
        table = open_table(written)
        assert remark in table.mapping(table.fields)
        assert names(written, **overruled)["family"].equals(names(frame)["given"])


@pytest.mark.parametrize(
    ("order", "written", "expected"),
    [
        ("family-first", "QUILL TOBIAS W", ("tobias", "w", "quill")),
        ("family-first", "Mr VAN DER BERG JR JAN PAUL", ("jan", "paul", "vanderberg")),
        ("family-first", "O BRIEN MARY V", ("mary", "v", "obrien")),
        ("family-first", "Quill, Tobias", ("tobias", None, "quill")),
        ("family-first", "LEE BABY GIRL", (None, None, "lee")),
        ("two-families-first", "GARCIA DE LA TORRE ANA LUZ", ("ana", "luz", "garciadelatorre")),
        ("two-families-first", "GARCIA ANA", ("ana", None, "garcia")),
    ],
)
def test_a_name_that_starts_with_the_family_is_divided(order, written, expected):
    assert read({"name": [written]}, name_order=order).row(0)[:3] == expected


def test_two_leading_family_names_are_found():
    frame = people("es_ES", 500).with_columns(second=pl.col("last").reverse())
    apart = frame.select("first", last=pl.format("{} {}", "last", "second"))
    joined = frame.select("sex", name=pl.format("{} {} {}", "last", "second", "first"))
    assert names(joined).equals(names(apart))


def records(path):
    """Each row ID's record."""
    row_map = read_row_map(path.with_name("a.ids"))
    ids = dict(zip(map(bytes, row_map.handles), row_map.ids, strict=True))
    with open_encoded(path) as upload:
        pairs = (pair for b in upload.batches() for pair in zip(b.handles, b.words, strict=True))
        return {ids[bytes(handle)]: words.tobytes() for handle, words in pairs}


@pytest.fixture
def project(tmp_path):
    frame = people("en_US", 400).with_row_index("id")
    frame = frame.with_columns(sex=pl.col("sex").replace({"male": "H", "female": "M"}))
    study = draft_study(open_table(frame), choices=Choices(scheme=Scheme.CLK, standing=True))
    new_secret(tmp_path / "secret.key")
    return list(writings(frame)), (study, tmp_path / "secret.key"), tmp_path


@pytest.mark.parametrize("writing", [1, 3])
def test_a_small_update_is_read_as_the_first_file_was(project, writing):
    frames, keys, folder = project
    encode(frames[writing], *keys, folder / "a.enc")
    first, woman = records(folder / "a.enc"), frames[writing].filter(sex="M").head(1)
    update(woman, *keys, folder / "a.ids", folder / "change.enc")
    assert records(folder / "change.enc").items() < first.items()
    resent = {"previous": folder / "a.ids", "withdraw_most": True, "force": True}
    encode(woman, *keys, folder / "a.enc", **resent)
    assert records(folder / "a.enc").items() < first.items()


def test_an_update_that_shows_another_order_is_refused_until_that_is_stated(project):
    frames, keys, folder = project
    encode(frames[2], *keys, folder / "a.enc")
    change = frames[3], *keys, folder / "a.ids", folder / "change.enc"
    with pytest.raises(BloomlinkError, match=r"earlier rows.*--name-order family-first"):
        update(*change)
    update(*change, read=ReadOptions(name_order="family-first"))
    assert records(folder / "change.enc") == records(folder / "a.enc")


def test_a_mothers_name_has_its_own_order():
    mothers = people("pt_BR", 300).select(pl.format("{} {}", "last", "first")).to_series()
    usual = people("pt_BR", 300).select(pl.format("{} {}", "first", "last")).to_series()
    assert cleaned("mother", mothers) == cleaned("mother", usual, name_order="given-first")

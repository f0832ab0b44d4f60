"""Integration with no options."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from bloomlink.evaluation import cluster_types, pairwise, read_truth
from bloomlink.integration.learned import method, screening
from bloomlink.integration.learned.edit_distance import edits_apart
from bloomlink.integration.pipeline import integrate, integrated
from bloomlink.integration.settings import Settings
from bloomlink.papers.mi_data import health_records
from bloomlink.synth import Country, Recipe, synthesise
from bloomlink_owner.reading import ReadOptions, open_table
from bloomlink_owner.schemes.text import Text
from tests.commands import SHARED, needs_shared

FLOORS = {
    "households_us": 0.985,
    "households_br": 0.985,
    "pseudopeople_3party": 0.97,
    "anonlink_5party": 0.985,
    "febrl3": 0.99,
    "febrl4": 0.995,
    "fake_1000": 0.96,
    "historical_50k": 0.9,
    "rldata10000": 0.95,
}


def integrate_frames(frames):
    return integrate({party: open_table(frame) for party, frame in frames.items()})


@needs_shared
@pytest.mark.parametrize("name", FLOORS)
def test_it_reaches_the_floor_on_labelled_data(name):
    folder = SHARED / "data" / name
    found = integrate({path.stem: open_table(path) for path in sorted(folder.glob("?.csv"))})
    entities = read_truth(folder / "truth.csv").entities(found.ids)
    assert pairwise(found.labels, entities).f1 >= FLOORS[name]


@pytest.mark.parametrize(
    ("recipe", "floor"),
    [
        (Recipe((3_000, 3_000)), 0.98),
        (Recipe((3_000,) * 3, Country.BR), 0.97),
        (Recipe((100, 100)), 0.95),
        (Recipe((200, 8_000), overlap=0.8), 0.97),
        (Recipe((3_000, 3_000), fields=("name", "street", "city", "phone", "email")), 0.94),
    ],
)
def test_it_tells_people_from_their_households(recipe, floor):
    made = synthesise(recipe)
    assert pairwise(integrate_frames(made.parties).labels, made.truth["entity"]).f1 >= floor


def test_it_meets_the_papers_figures_on_names_and_birth_dates():
    data = health_records(40_000)
    types = cluster_types(integrated(data.sources, Settings()).labels, data.entities)
    assert types.accuracy >= 0.984
    assert types.completeness >= 0.92


def test_files_with_nobody_in_common_are_left_unlinked():
    made = synthesise(Recipe((4_000, 4_000), overlap=0, duplicates=0))
    assert integrate_frames(made.parties).labels.max() + 1 >= 0.997 * 8_000


def test_rows_that_are_empty_or_share_only_a_sex_stay_apart():
    made = synthesise(Recipe((1_000,), duplicates=0.3)).parties["a"]
    bare = pl.DataFrame({"id": ["w", "x", "y", "z"], "sex": ["F", "F", None, None]})
    labels = integrate_frames({"a": pl.concat([made, bare], how="diagonal")}).labels
    assert np.bincount(labels)[labels[-4:]].tolist() == [1, 1, 1, 1]


def test_many_identical_rows_make_one_cluster_and_harm_no_others():
    made = synthesise(Recipe((2_000, 2_000)))
    a, b = made.parties.values()
    flood = a[[0] * 20_000].with_columns(id=pl.int_range(20_000).cast(pl.String))
    labels = integrate_frames({"a": a, "b": pl.concat([b, flood])}).labels
    assert len(set(labels[4_000:])) == 1
    assert pairwise(labels[:4_000], made.truth["entity"]).f1 >= 0.98


def test_the_threads_change_nothing():
    sources = health_records(5_000).sources
    one, two = (integrated(sources, Settings(threads=count)).labels for count in (1, 2))
    assert np.array_equal(one, two)


@pytest.mark.parametrize("rows", [1, 2])
def test_the_smallest_files_are_clustered(rows):
    person = {"first_name": "Ada", "last_name": "Quist", "dob": "1970-03-14"}
    assert integrate_frames({"a": pl.DataFrame([person] * rows)}).labels.tolist() == [0] * rows


def test_an_identifier_alone_links_its_rows():
    made = synthesise(Recipe((1_000, 1_000), fields=("identifier",), errors=0))
    assert pairwise(integrate_frames(made.parties).labels, made.truth["entity"]).f1 >= 0.99


@given(st.lists(st.text("abc ", min_size=1, max_size=64), min_size=2, max_size=8))
def test_the_edit_distance_is_rapidfuzzs(values):
    left, right = np.indices((len(values),) * 2, np.int32).reshape(2, -1)
    expected = [OSA.distance(values[a], values[b]) for a, b in zip(left, right, strict=True)]
    assert edits_apart(Text.of(pl.Series(values)), left, right).tolist() == expected


def test_screening_drops_most_pairs_and_hardly_a_link(monkeypatch):
    made = synthesise(Recipe((6_000, 6_000)))
    whole = integrate_frames(made.parties)
    monkeypatch.setattr(method, "MOST_UNSCREENED", 0)
    monkeypatch.setattr(screening, "_SAMPLE", len(whole.linkage.compared.pairs) // 4)
    screened = integrate_frames(made.parties)
    assert len(screened.linkage.compared.pairs) < len(whole.linkage.compared.pairs) / 2
    assert pairwise(screened.labels, whole.labels).f1 >= 0.995


def test_a_number_joins_a_persons_rows_and_a_former_name_counts():
    a, b = synthesise(Recipe((1_000, 1_000))).parties.values()
    woman = {"first_name": "Ada", "dob": "1970-03-14", "sex": "F"}
    hospital = [
        {"id": "x", "mrn": "m", "last_name": "Quist", "maiden_name": "Oyelaran", **woman},
        {"id": "y", "mrn": "m", "last_name": "Quist", "first_name": "Baby"},
    ]
    frames = {
        "a": pl.concat(
            [a, pl.DataFrame([{"id": "z", "last_name": "Oyelaran", **woman}])], how="diagonal"
        ),
        "b": pl.concat([b.with_columns(mrn="id"), pl.DataFrame(hospital)], how="diagonal"),
    }
    for maiden_name, clusters in (("former_family", 1), ("ignore", 2)):
        options = ReadOptions(mapping={"mrn": "person", "maiden_name": maiden_name})
        found = integrate({"a": open_table(frames["a"]), "b": open_table(frames["b"], options)})
        z, x, y = found.linkage.recut(0.999).labels[[1_000, -2, -1]]
        assert x == y
        assert len({x, z}) == clusters

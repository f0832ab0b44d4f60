"""Babies, namesakes and people with one name or several link, from invented files."""

import polars as pl
import pytest

import bloomlink
from bloomlink.synth import Recipe, party_sizes, synthesise
from tests.commands import SHARED, needs_shared, succeed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
METHODS = ["anchored", "abf", "integrate"]


def project(*shapes, people=2_500):
    return synthesise(Recipe(party_sizes(people=people, shapes=shapes), shapes=shapes, seed=7))


def linked(parties, method="anchored"):
    plaintext = method == "integrate"
    return bloomlink.integrate(parties) if plaintext else bloomlink.link(parties, scheme=method)


def scores(clusters, truth):
    """Those of everyone, and of the marked group if there is one."""
    found = bloomlink.evaluate(clusters, truth)
    return found.people, *found.groups.values()


@needs_shared
@pytest.mark.parametrize("method", METHODS)
def test_newborns_reach_their_floors(method):
    folder = SHARED / "data" / "shapes" / "newborns"
    everyone, twins = scores(linked(sorted(folder.glob("?.csv")), method), folder / "truth.csv")
    assert (everyone.f1 >= 0.993, twins.f1 >= 0.97) == (True, True)


def test_unnamed_twins_are_told_apart_by_the_letters_in_their_stand_ins():
    made = project("newborns")
    a, b = made.parties.values()
    _, twins = scores(linked([a.drop("birth_order"), b]), made.truth)
    assert twins.f1 >= 0.97


@pytest.mark.parametrize(("without", "keyed"), [((), True), (("birth_order",), False)])
def test_birth_order_joins_the_keys_only_where_every_party_has_it(without, keyed):
    a, b = project("newborns", people=1_500).parties.values()
    anchors = linked([a.drop(without), b]).study.anchors
    nameless = [each for each in anchors if not any(on.startswith("given") for on in each.on)]
    assert nameless
    assert all("birth_order" in (each.on if keyed else each.compare) for each in nameless)


@pytest.mark.parametrize("method", ["anchored", "integrate"])
def test_a_suffix_tells_a_son_from_his_father_without_a_birth_date(method):
    a, b = project("juniors", people=1_500).parties.values()
    home = {"id": "x", "first_name": "Amos", "sex": "M", "street": "7 Elm Way", "zip": "04109"}

    def meets_the_senior(suffix):
        rows = {"last_name": "Quandt", "suffix": "Sr"}, {"last_name": f"Quandt {suffix}"}
        frames = [
            pl.concat([pl.DataFrame(home | row), frame], how="diagonal")
            for row, frame in zip(rows, (a, b), strict=True)
        ]
        clusters = linked(frames, method)
        return clusters["a"]["cluster_id"][0] == clusters["b"]["cluster_id"][0]

    assert (meets_the_senior("Sr."), meets_the_senior("Jr.")) == (True, False)


@pytest.mark.parametrize(
    ("shape", "floor"), [("mononyms", 0.92), ("former_values", 0.97), ("two_surnames", 0.97)]
)
def test_other_values_find_their_people(shape, floor):
    made = project(shape)
    group = scores(linked(made.parties), made.truth)[-1]
    assert min(group.precision, group.recall) >= floor


def test_a_date_of_death_may_go_to_the_analyst(tmp_path):
    (tmp_path / "a.csv").write_text("id,name,date_of_death\n1,Ann Quill,2021-04-04\n")
    (tmp_path / "a.clusters.csv").write_text("id,cluster_id\n1,c1\n")
    line = "owner attach a.csv a.clusters.csv --keep date_of_death --out kept.csv"
    succeed(*line.split(), cwd=tmp_path)
    assert (tmp_path / "kept.csv").read_text() == "cluster_id,date_of_death\nc1,2021-04-04\n"

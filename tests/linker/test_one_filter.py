"""The scorer of `clk` and `rlb`, with no labels and no threshold."""

import pickle

import numpy as np
import polars as pl
import pytest

import bloomlink
from bloomlink.rehearsal.protocol import REHEARSAL_SECRET, encode_tables
from bloomlink.synth import Recipe, synthesise
from bloomlink.synth.recipe import Country, Households
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_linker.comparison import RecordFilters
from bloomlink_linker.model.one_filter import FilterModel
from bloomlink_linker.records.nodes import as_nodes
from bloomlink_linker.records.pairs import Pairs
from bloomlink_owner.drafting import Choices, draft_study
from bloomlink_owner.encoding_frames import encode_frame
from bloomlink_owner.reading import open_table
from tests.commands import SHARED, needs_shared

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

POPULATIONS = {
    "small": Recipe(rows=(100, 100)),
    "full overlap": Recipe(rows=(3000, 3000), overlap=1, duplicates=0, errors=2),
    "unequal": Recipe(rows=(200, 8000), overlap=1, duplicates=0),
    "one file of large clusters": Recipe(rows=(3000,), duplicates=0.8),
    "five parties": Recipe(rows=(1000,) * 5, country=Country.BR),
}


@pytest.mark.parametrize("scheme", ["clk", "rlb"])
@pytest.mark.parametrize("name", POPULATIONS)
def test_the_learnt_cut_is_near_the_best_and_knows_its_precision(name, scheme):
    people = synthesise(POPULATIONS[name])
    linked = bloomlink.link(people.parties, scheme=scheme)
    measures = bloomlink.evaluate(linked, people.truth)
    score = measures.pairs.pairwise
    assert score.f1 >= max(0.93, measures.curve.best.f1 - 0.03)
    assert linked.summary.estimated_precision == pytest.approx(score.precision, abs=0.05)


@pytest.mark.parametrize("households", [Households.APART, Households.SPLIT])
def test_parties_with_nobody_in_common_are_hardly_linked(households):
    recipe = Recipe(rows=(5000, 5000), overlap=0, duplicates=0, households=households)
    linked = bloomlink.link(synthesise(recipe).parties, scheme="clk")
    assert (linked.summary.linked_rows or 0) <= 50


@pytest.mark.parametrize("rows", [(4000, 4000), (8000,)])
def test_households_are_not_taken_for_matches_in_an_unweighted_filter(rows):
    people = synthesise(Recipe(rows=rows, duplicates=0.15, seed=9))
    study = draft_study(open_table(people.parties["a"]), choices=Choices(Scheme.CLK, hashes=12))
    measures = bloomlink.evaluate(
        bloomlink.link(people.parties, scheme="clk", study=study), people.truth
    )
    assert measures.pairs.pairwise.f1 >= max(0.75, measures.curve.best.f1 - 0.05)


def test_a_given_threshold_cuts_on_plain_dice():
    frame = synthesise(Recipe(rows=(300,), duplicates=0.4, errors=3)).parties["a"]
    linked = bloomlink.link(frame, scheme="clk", threshold=0.85, linkage="single")
    words = encode_frame(frame, linked.study, REHEARSAL_SECRET).words
    bits = np.unpackbits(words.view(np.uint8), axis=1).astype(float)
    reached = 2 * bits @ bits.T / np.add.outer(bits.sum(axis=1), bits.sum(axis=1)) >= 0.85
    for _ in range(5):
        reached = reached @ reached
    labels = linked["a"]["cluster_id"].to_numpy()
    assert len(set(labels)) < 270
    assert np.array_equal(labels[:, None] == labels, reached)


def test_a_score_depends_on_no_blocks_and_no_other_pair_asked():
    frames = synthesise(Recipe(rows=(150, 150), errors=2)).parties
    tables = {name: open_table(frame) for name, frame in frames.items()}
    records = encode_tables(tables, bloomlink.draft(frames["a"], scheme="clk"), REHEARSAL_SECRET)
    with as_nodes(records) as (nodes, words, _):
        filters = RecordFilters(records.study, words)
        pairs = Pairs(*np.array(np.triu_indices(len(nodes.party), 1), np.int32))
        whole = FilterModel.fit(nodes, filters, lambda: [pairs]).probability(nodes, filters, pairs)
        parts = np.array_split(np.random.default_rng(0).permutation(len(pairs)), 3)
        scorer = FilterModel.fit(nodes, filters, lambda: (pairs[part] for part in parts))
        scorer = pickle.loads(pickle.dumps(scorer))
        likely = np.flatnonzero(whole > 0.01)
        alone = [scorer.probability(nodes, filters, pairs[i : i + 1])[0] for i in likely]
    assert len(alone) > 20
    assert alone == whole[likely].tolist()


@needs_shared
@pytest.mark.parametrize(
    ("name", "least"), [("anonlink_5party", 0.95), ("fake_1000", 0.93), ("rldata10000", 0.94)]
)
def test_labelled_sets_need_no_threshold(name, least):
    folder = SHARED / "data" / name
    linked = bloomlink.link(sorted(folder.glob("?.csv")), scheme="clk")
    assert bloomlink.evaluate(linked, folder / "truth.csv").pairs.pairwise.f1 >= least


@pytest.mark.parametrize("scheme", ["clk", "rlb"])
def test_a_partys_partition_is_the_same_whoever_else_takes_part(scheme):
    a, b, c = synthesise(Recipe(rows=(2000, 3000, 500), duplicates=0.3, errors=3)).parties.values()
    study = bloomlink.draft(a, scheme=scheme)
    first, second = (
        bloomlink.link({"a": a, **others}, study=study)["a"]
        .select(pl.col("id").min().over("cluster_id"))
        .to_series()
        for others in ({"b": b, "c": c}, {"c": c.head(40)})
    )
    assert first.n_unique() < 1800
    assert first.to_list() == second.to_list()


def test_a_large_party_with_no_duplicates_keeps_its_twins_apart():
    people = synthesise(Recipe(rows=(100, 40_000), overlap=0.7, duplicates=0))
    assert bloomlink.link(people.parties, scheme="clk")["b"]["cluster_id"].n_unique() >= 39_997

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from bloomlink.evaluation import merge_curve, pairwise
from bloomlink.rehearsal.protocol import REHEARSAL_SECRET, encode_tables, rehearse
from bloomlink.synth import Country, Households
from bloomlink_common.study.schema import Study
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_linker.comparison import field_comparator
from bloomlink_linker.linkage.pipeline import link
from bloomlink_linker.linkage.search_plan import search_plan
from bloomlink_linker.options import Method, Options
from bloomlink_linker.records.nodes import as_nodes
from bloomlink_linker.records.pairs import Pairs
from bloomlink_linker.records.parties import Records
from bloomlink_linker.search.joining import join_all
from bloomlink_linker.search.pairs import unpack
from bloomlink_owner.drafting import Choices, draft_study
from tests.populations import invent, linked_share, tables


@pytest.fixture(scope="module")
def three():
    return invent(rows=(2_000,) * 3, seed=11)


def labels_of(frames, **keywords):
    return rehearse(tables(frames), **keywords).linkage.labels


@pytest.mark.parametrize("scheme", Scheme)
def test_the_partition_ignores_the_order_of_rows_and_parties_and_the_threads(three, scheme):
    parties = tables(three[0])
    done = rehearse(parties, Choices(scheme), Options(threads=1))
    records = encode_tables(parties, done.study, REHEARSAL_SECRET)
    order = np.random.default_rng(0).permutation(len(records.party))
    arranged = np.append(order, np.arange(len(order), len(records.words)))
    words, variants = records.words[arranged], np.argsort(order)[records.variants].astype(np.int32)
    party = 2 - records.party[order]
    turned = Records(done.study, records.parties[::-1], words, party, variants=variants)
    assert pairwise(link(turned, Options(threads=3)).labels, done.linkage.labels[order]).f1 == 1
    assert (words == records.words[arranged]).all()
    assert pairwise(done.linkage.labels, three[1]).f1 > 0.9


@pytest.mark.parametrize("bits", [64, 128])
def test_unlocked_records_come_in_the_same_order_and_compare_alike(three, bits):
    parties = tables(three[0])
    drafted = draft_study(next(iter(parties.values())))
    study = Study(**drafted.model_dump() | {"locked_bits": bits})
    found = []
    for each in (study, study.unlocked()):
        with as_nodes(encode_tables(parties, each, REHEARSAL_SECRET)) as (_, words, rows):
            pairs = Pairs(*unpack(join_all(words, search_plan(each, len(words), None).joins).pairs))
            vectors = field_comparator(each, words).compare(pairs)
            found.append([rows.node, pairs.left, pairs.right, *vars(vectors).values()])
    assert study.unlocked().width < study.width / 2 and len(pairs) > 1_000
    assert all(map(np.array_equal, *found))


@pytest.mark.parametrize(
    "recipe",
    [
        {"rows": (150, 150), "overlap": 0.6},
        {"rows": (4_000, 4_000), "overlap": 1},
        {"rows": (200, 12_000), "overlap": 0.9, "duplicates": 0},
        {"rows": (6_000,), "duplicates": 0.3},
        {"rows": (200,) * 32},
        {"rows": (4_000, 4_000), "country": Country.BR, "errors": 2},
    ],
    ids=str,
)
def test_the_learnt_cut_is_near_the_best_and_knows_its_precision(recipe):
    frames, entities = invent(**recipe, seed=12)
    linkage = rehearse(tables(frames)).linkage
    score, merges = pairwise(linkage.labels, entities), linkage.dendrogram
    assert score.f1 > 0.95
    assert merge_curve(merges.left, merges.right, merges.height, entities).best.f1 < score.f1 + 0.03
    assert linkage.summary.estimated_precision == pytest.approx(score.precision, abs=0.03)


@pytest.mark.parametrize("country", Country)
@pytest.mark.parametrize("households", [Households.APART, Households.SPLIT])
def test_relatives_are_not_linked_when_no_person_is_shared(country, households):
    frames, _ = invent(
        rows=(8_000, 8_000), overlap=0, duplicates=0, country=country, households=households
    )
    assert linked_share(labels_of(frames)) <= 0.001


def test_a_party_that_declares_no_duplicates_never_has_two_rows_in_a_cluster(three):
    def repeats(labels):
        return 2_000 - len(set(labels[:2_000]))

    assert repeats(labels_of(three[0])) > 50
    assert repeats(labels_of(three[0], no_duplicates=frozenset("a"))) == 0


def test_freedom_from_duplicates_is_inferred():
    frames, _ = invent(rows=(2_000, 2_000), duplicates=0, errors=0.3, seed=13)
    frames["b"] = pl.concat([frames["b"], frames["b"][:100]]).drop("id")
    parties = rehearse(tables(frames)).linkage.run.parties
    assert [party.no_duplicates for party in parties] == [True, False]


def test_rows_with_nothing_to_encode_stay_alone_and_are_counted(three):
    frames = {**three[0], "a": pl.concat([three[0]["a"], three[0]["a"].clear(20)]).drop("id")}
    frames["a"] = frames["a"].with_columns(sex=pl.col("sex").fill_null("F"))
    linkage = rehearse(tables(frames)).linkage
    assert (np.bincount(linkage.labels)[linkage.labels[2_000:2_020]] == 1).all()
    assert linkage.run.parties[0].empty_rows >= 20


def test_thousands_of_identical_rows_form_one_cluster_and_disturb_no_other(three):
    frames, entities = three
    row = frames["c"].drop_nulls()[:1].with_columns(first_name=pl.lit("Zebulon"), dob=None)
    flooded = {**frames, "c": pl.concat([frames["c"], *[row] * 3_000]).drop("id")}
    labels = labels_of(flooded)
    assert len(set(labels[6_000:])) == 1
    assert pairwise(labels[:6_000], entities).f1 > pairwise(labels_of(frames), entities).f1 - 0.01


def test_a_threshold_and_a_linkage_method_override_the_defaults(three):
    parties = tables(three[0])
    study = rehearse(parties).study
    records = encode_tables(parties, study, REHEARSAL_SECRET)

    def clusters(**options):
        return link(records, replace(Options(), **options)).labels.max()

    assert clusters(threshold=0.01) < clusters() < clusters(threshold=0.999)
    assert clusters(method=Method.SINGLE) < clusters(method=Method.COMPLETE)


def test_a_diffused_filter_finds_a_pair_with_a_typo_that_equal_filters_miss(three):
    parties = tables(three[0])
    study = rehearse(parties, Choices(xor=4)).study
    filters_alone = type(study)(**study.model_dump() | {"anchors": ()})
    score = pairwise(rehearse(parties, study=filters_alone).linkage.labels, three[1])
    identical = encode_tables(parties, filters_alone, REHEARSAL_SECRET).words[: len(three[1])]
    exact = pairwise(np.unique(identical, axis=0, return_inverse=True)[1], three[1])
    assert score.precision > 0.9
    assert score.recall > exact.recall + 0.1


@pytest.mark.parametrize("scheme", Scheme)
@pytest.mark.parametrize("method", [Method.SINGLE, Method.COMPLETE])
def test_the_other_linkage_methods_find_the_people_too(three, method, scheme):
    labels = labels_of(three[0], choices=Choices(scheme), options=Options(method=method))
    assert pairwise(labels, three[1]).f1 > 0.9

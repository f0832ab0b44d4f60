import numpy as np
import pytest

from bloomlink.rehearsal.protocol import encode_tables
from bloomlink.synth import Recipe, synthesise
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_linker.options import Search
from bloomlink_linker.search import Join, Plan, Scan, pairs, scanning
from bloomlink_linker.search.filters import Filters
from bloomlink_linker.search.pair_limit import strongest
from bloomlink_owner.drafting import Choices, draft_study
from bloomlink_owner.reading import open_table
from tests.linker.search import reference
from tests.linker.search.reference import listed, noisy_copies, search, share_found

PEOPLE = 25_000


@pytest.fixture(scope="module")
def population():
    return noisy_copies(np.random.default_rng(0), PEOPLE, 2, 8, 0.1)


@pytest.fixture(scope="module")
def exact(population):
    return listed(search(population[0], 0.7, search=Search.EXACT))


def true_pairs(person):
    rows = np.argsort(person, kind="stable").reshape(-1, 2)
    return [tuple(pair) for pair in rows.tolist()]


def same(person):
    return lambda _found_left, _found_right, left, right: person[left] == person[right]


def test_the_forest_finds_nearly_all_that_the_exact_scan_finds(population, exact):
    found = search(population[0], 0.7)
    assert share_found(found, exact) >= 0.995
    assert set(listed(found)) <= set(exact)
    assert listed(found) == sorted(set(listed(found)))
    assert found.recall == pytest.approx(share_found(found, exact), abs=0.004)
    assert found.trees > 8
    assert found.compared < len(population[0]) ** 2 / 4


def test_threads_change_nothing(population):
    one, three = (search(population[0], threads=threads) for threads in (1, 3))
    assert listed(one) == listed(three)
    assert (one.trees, one.recall, one.floors) == (three.trees, three.recall, three.floors)


def test_a_lower_target_takes_fewer_trees(population, exact):
    rough, careful = (search(population[0], 0.7, recall=recall) for recall in (0.9, 0.995))
    assert rough.trees < careful.trees
    assert share_found(rough, exact) >= 0.9


def test_the_scorer_is_asked_once_and_only_its_pairs_need_finding(population):
    words, person = population
    asked = []

    def wanted(found_left, _found_right, left, right):
        asked.append((len(found_left), np.mean(person[left] == person[right])))
        return person[left] == person[right]

    found = search(words, wanted=wanted)
    [(already, true_share)] = asked
    assert already > PEOPLE / 2
    assert true_share < 0.8
    assert found.trees < 40
    assert share_found(found, true_pairs(person)) >= 0.995


def test_one_round_grows_when_joins_have_found_nearly_everything(population, exact):
    words, person = population
    keys = np.where(person % 1000, person + 1, 0).astype(np.uint64)
    plan = Plan((Join((8,)),), (Scan(slice(0, 8), 0.7, diffused=True),))
    found = search(np.column_stack([words, keys]), plan=plan)
    assert found.trees == 8
    assert share_found(found, exact) >= 0.999


def test_each_scan_gets_the_trees_that_its_own_pairs_need(population):
    words, person = population
    early, late = (np.where(half[:, None], words, 0) for half in (person % 4 > 0, person % 4 < 3))
    plan = Plan(scans=(Scan(slice(0, 8), 0.7), Scan(slice(8, 16), 0.7)))
    found = search(np.hstack([early, np.roll(late, 3, axis=1)]), plan=plan)
    assert share_found(found, true_pairs(person)) >= 0.995


def test_pairs_too_faint_for_trees_are_scanned_exactly():
    words, person = noisy_copies(np.random.default_rng(1), 16_000, 2, 8, 0.27)
    found = search(words, 0.62, wanted=same(person))
    assert listed(found) == listed(search(words, 0.62, search=Search.EXACT))
    assert found.compared < len(words) ** 2


def test_the_forest_gives_up_and_says_so_when_trees_stop_helping(monkeypatch):
    monkeypatch.setattr(scanning, "_TREE_COST", 0)  # as if the exact scan were out of reach
    words, _ = noisy_copies(np.random.default_rng(2), 32_000, 1, 8, 0)
    found = search(words, 0.59, leaf_size=8)
    assert found.trees <= 64
    assert found.recall < 0.5


def test_a_tiny_party_loses_no_pair():
    rng = np.random.default_rng(3)
    large, _ = noisy_copies(rng, 20_000, 2, 8, 0.01)
    tiny = large[:50] ^ reference.as_words(rng.random((50, 512)) < 0.3)
    words, party = np.vstack([large, tiny]), np.repeat([0, 1], [len(large), 50])
    found = search(words, 0.63, party=party, recall=0.9)
    assert found.trees == 8
    exact = listed(search(words, 0.63, search=Search.EXACT))
    assert share_found(found, [pair for pair in exact if party[pair[1]]]) == 1


@pytest.mark.parametrize("flips", [0, 0.01])
@pytest.mark.parametrize("method", list(Search))
def test_a_crowd_of_equal_rows_adds_few_pairs_and_costs_others_nothing(population, method, flips):
    rng = np.random.default_rng(4)
    words, person = population
    crowd = person >= PEOPLE - 2500
    words = words.copy()
    words[crowd] = noisy_copies(rng, 1, crowd.sum(), 8, flips)[0]
    found = search(words, search=method, wanted=same(np.where(crowd, -1, person)))
    assert np.bincount(found.left).max() <= 64
    assert found.floors[0] < 0.7
    assert found.trees < 40
    assert np.isin(np.flatnonzero(crowd), [found.left, found.right]).mean() > 0.95
    others = [pair for pair in true_pairs(person) if not crowd[pair[0]]]
    assert share_found(found, others) >= (0.3 if method is Search.TREE else 0.995)


def test_a_floor_that_everything_passes_is_raised_and_reported(population):
    words, person = population
    found = search(words, 0.05, wanted=same(person))
    assert 0.55 < found.floors[0] < 0.6
    assert share_found(found, true_pairs(person)) >= 0.995


def test_pruning_keeps_the_pairs_that_the_exact_scan_keeps():
    words, _ = noisy_copies(np.random.default_rng(5), 20, 10, 1, 0.05)
    every = pairs.pack(*np.int32(reference.scan(words, 0.5, keep=999)).T)
    kept = pairs.unpack(strongest(Filters.of(words), every, 5))
    assert list(zip(*kept, strict=True)) == reference.scan(words, 0.5, keep=5)


def test_the_forest_searches_sparse_filters():
    rng = np.random.default_rng(6)
    words, person = noisy_copies(rng, PEOPLE, 2, 16, 0.004, density=0.03)
    found = search(words, 0.7)
    assert found.trees < 40
    assert share_found(found, true_pairs(person)) >= 0.995


def test_the_forest_finds_nearly_all_of_the_exact_scan_among_clks_of_households():
    population = synthesise(Recipe(rows=(PEOPLE, PEOPLE)))
    tables = {name: open_table(frame) for name, frame in population.parties.items()}
    study = draft_study(tables["a"], choices=Choices(Scheme.CLK, study_id="0" * 32))
    words = encode_tables(tables, study, bytes(32)).words
    found = search(words, 0.8)
    assert found.compared < len(words) ** 2 / 4
    assert share_found(found, listed(search(words, 0.8, search=Search.EXACT))) >= 0.99


@pytest.mark.parametrize("parties", [2, 3])
def test_parties_kept_apart_get_the_pairs_that_each_would_alone_and_those_across(parties):
    rng = np.random.default_rng(7)
    words, person = noisy_copies(rng, PEOPLE, 2, 8, 0.1)
    party = rng.choice(parties, len(words), p=[0.7, *[0.3 / (parties - 1)] * (parties - 1)])
    plan = Plan(scans=(Scan(slice(None)),), apart=True)
    found = search(words, plan=plan, party=party, wanted=same(person))
    for own in (np.flatnonzero(party == one) for one in range(2)):
        alone = search(words[own], wanted=same(person[own]))
        within = np.isin(found.left, own) & np.isin(found.right, own)
        assert np.array_equal(found.left[within], own[alone.left])
        assert np.array_equal(found.right[within], own[alone.right])
    assert share_found(found, true_pairs(person)) >= 0.995

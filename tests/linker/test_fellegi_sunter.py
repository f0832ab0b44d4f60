"""The fit, on comparison vectors that are drawn from known parameters."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bloomlink_common.study.agreement import UNKNOWN
from bloomlink_common.study.vocabulary import Kind
from bloomlink_linker.comparison import Fields, Vectors
from bloomlink_linker.model import priors
from bloomlink_linker.model.expectation_maximisation import fit_fellegi_sunter
from bloomlink_linker.model.relations import MATCH, TWIN

KINDS = (Kind.GIVEN, Kind.FAMILY, Kind.BIRTH_DATE, Kind.IDENTIFIER, Kind.TEXT)
U = np.array([[rate, 2 * rate, 4 * rate, 0.02, 0] for rate in (5e-3, 1e-5, 1e-5, 1e-6, 0.02)])
U[:, -1] = 1 - U.sum(axis=1)
ROWS = 50_000
WITHIN_A, ACROSS, WITHIN_B = 0, 1, 3


def draw(random, tables, count):
    levels = np.stack([random.choice(5, count, p=table) for table in tables], axis=1)
    return np.where(random.random(levels.shape) < 0.05, UNKNOWN, levels).astype(np.int8)


def fit(*parts):
    levels = np.concatenate([levels for _, levels in parts])
    strata = np.concatenate([np.full(len(levels), stratum) for stratum, levels in parts])
    fields = Fields(tuple(KINDS), KINDS, U, households=0.3, relatives_found=0.02)
    vectors = replace(Vectors.unknown(*levels.shape), levels=levels)
    return fit_fellegi_sunter(
        fields, np.full(2, float(ROWS)), vectors, strata, np.ones(len(levels))
    )


@pytest.mark.parametrize("seed", range(4))
def test_it_recovers_m_and_the_number_of_matches(seed):
    random = np.random.default_rng(seed)
    m = random.dirichlet([40, 4, 3, 1, 3], len(KINDS))
    matches = int(random.integers(5_000, 30_000))
    model = fit((ACROSS, draw(random, m, matches)))
    assert model.m == pytest.approx(m, abs=0.02)
    found = model.class_sizes[:, :, MATCH].sum(axis=-1)
    assert found[0, 1] == pytest.approx(matches, rel=0.03)
    assert found.diagonal().max() < 1


def test_twins_are_counted_as_twins_because_they_also_occur_within_a_party():
    random = np.random.default_rng(0)
    m = np.tile([0.9, 0.04, 0.03, 0.02, 0.01], (len(KINDS), 1))
    twin = np.where(np.isin(KINDS, (Kind.FAMILY, Kind.BIRTH_DATE))[:, None], m, U)
    twins = [
        (s, draw(random, twin, n)) for s, n in ((WITHIN_A, 500), (ACROSS, 1000), (WITHIN_B, 500))
    ]
    # The search finds only twins who show their family name and birth date.
    twins = [(s, levels[np.isin(levels[:, 1:3], (0, 1, 2)).all(axis=1)]) for s, levels in twins]
    model = fit((ACROSS, draw(random, m, 10_000)), *twins)
    sizes = model.class_sizes.sum(axis=-1)
    assert sizes[0, 1, MATCH] == pytest.approx(10_000, rel=0.02)
    caution = priors.TWIN_CAUTION * model.unrivalled.reshape(2, 2)
    assert (sizes[..., TWIN] / caution).sum() == pytest.approx(
        sum(len(t) for _, t in twins), rel=0.05
    )
    assert model.m[0] == pytest.approx(m[0], abs=0.01)


def test_exchanged_names_are_one_fault_and_not_two():
    random = np.random.default_rng(0)
    m = np.tile([0.9, 0.04, 0.03, 0.02, 0.01], (len(KINDS), 1))
    exchanged = np.where(np.isin(KINDS, (Kind.GIVEN, Kind.FAMILY))[:, None], U, m)
    model = fit((ACROSS, draw(random, m, 9_000)), (ACROSS, draw(random, exchanged, 1_000)))
    assert model.swapped == pytest.approx(0.1, abs=0.015)
    assert model.m[:2] == pytest.approx(m[:2], abs=0.01)


def test_a_pair_with_no_rival_gains_as_the_parties_overlap():
    m = np.tile([0.9, 0.04, 0.03, 0.02, 0.01], (len(KINDS), 1))
    model = fit((ACROSS, draw(np.random.default_rng(0), m, ROWS // 2)))
    assert model.unrivalled[[WITHIN_A, ACROSS, WITHIN_B]] == pytest.approx([1, 4, 1], rel=0.05)


def test_the_manual_lists_every_prior_with_its_value():
    page = (Path(__file__).parents[2] / "docs" / "model.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"^\| `([A-Z_]+)` \| (.*?) \|", page, re.MULTILINE))
    values = {name: value for name, value in vars(priors).items() if name.isupper()}
    assert listed.keys() == values.keys()
    for name, value in values.items():
        numbers = np.ravel(list(value.values()) if isinstance(value, dict) else value)
        assert listed[name] in ("by field", ", ".join(f"{number:g}" for number in numbers)), name

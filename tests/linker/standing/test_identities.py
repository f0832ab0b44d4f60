"""Which cluster keeps which ID."""

import numpy as np
import pytest

from bloomlink_linker.engines.standing.cluster_ids import identified
from bloomlink_linker.engines.standing.slots import ENTRY, Ledger


def rows(ledger, count):
    entries = np.zeros(count, ENTRY)
    entries["born"] = ledger.moments(count)
    return entries


def after_run(ledger, entries, labels):
    ledger.run += 1
    return identified(entries, np.unique(labels, return_inverse=True)[1], ledger)


def test_the_oldest_id_survives_a_merge_even_against_an_older_row():
    ledger = Ledger(["a"], [False], {})
    first = after_run(ledger, rows(ledger, 3), [0, 0, 1])
    split = after_run(ledger, first, [0, 1, 2])
    merged = after_run(ledger, split, [0, 1, 1])
    kept, other = first["cluster_id"][[0, 2]]
    assert split["cluster_id"][0] == kept and split["cluster_id"][1] not in (kept, other)
    assert merged["cluster_id"].tolist() == [kept, other, other]
    assert merged["changed"].tolist() == [1, 3, 1]


@pytest.mark.parametrize("seed", range(20))
def test_ids_follow_the_rules_through_random_runs(seed):
    rng, ledger = np.random.default_rng(seed), Ledger(["a"], [False], {})
    entries, age = np.empty(0, ENTRY), {}
    for run in range(1, 8):
        staying = entries[rng.random(len(entries)) < 0.8]
        before = rng.permutation(np.append(staying, rows(ledger, 10)))
        labels = rng.integers(len(before) // 2, size=len(before))
        entries = after_run(ledger, before, labels)

        goes_to = {}
        for row in np.argsort(before["born"]):
            if before["issued"][row]:
                goes_to.setdefault(before["cluster_id"][row], labels[row])
        for label in set(labels):
            (got,) = set(entries["cluster_id"][labels == label])
            claims = [old for old, heir in goes_to.items() if heir == label]
            assert (
                got in claims and age[got] == min(map(age.get, claims))
                if claims
                else got not in age
            )
            age.setdefault(got, run)
        assert len(set(entries["cluster_id"])) == len(set(labels))
        assert (
            (entries["changed"] == run) == (entries["cluster_id"] != before["cluster_id"])
        ).all()

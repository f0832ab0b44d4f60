import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bloomlink_linker.options import Options, Search
from bloomlink_linker.search import Scan, tree_leaves
from tests.linker.search import reference
from tests.linker.search.reference import listed, noisy_copies, search


@given(st.integers(0, 1000), st.integers(1, 4), st.integers(1, 30), st.none() | st.integers(0, 6))
def test_the_tree_compares_just_the_rows_of_the_papers_leaves(seed, parties, leaf_size, depth):
    rng = np.random.default_rng(seed)
    words, _ = noisy_copies(rng, 20, 3, 2, 0.02 * (seed % 5), density=0.3)
    words[::11] = 0
    party = rng.permutation(np.append(np.arange(40) % parties, [parties - 1] * 20))
    present = np.flatnonzero(words.any(axis=1))
    bits, indexed = reference.as_bits(words), party == parties - 1
    expected = np.full(len(words), -1)
    leaves = reference.leaves(bits, present, indexed, leaf_size, 999 if depth is None else depth)
    for number, leaf in enumerate(leaves):
        expected[leaf] = number

    shape = {"leaf_size": leaf_size, "max_depth": depth}
    labels = tree_leaves(words, party.astype(np.uint8), Scan(slice(None)), Options(**shape))
    found = search(words, 0.4, party=party, search=Search.TREE, **shape)
    assert np.array_equal(labels, expected)
    assert listed(found) == [
        (left, right) for left, right in reference.scan(words, 0.4) if labels[left] == labels[right]
    ]
    assert found.compared == sum(len(leaf) * (len(leaf) - 1) // 2 for leaf in leaves)


def test_the_order_of_equally_large_parties_decides_nothing():
    words, _ = noisy_copies(np.random.default_rng(0), 300, 2, 4, 0.1)
    party = np.arange(len(words)) % 2
    one, other = (
        listed(search(words, 0.7, party=order, search=Search.TREE, leaf_size=4))
        for order in (party, 1 - party)
    )
    assert one == other
    assert 0 < len(one) < 300

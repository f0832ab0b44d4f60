import json
from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bloomlink.evaluation import PersonLinks, person_links
from tests.commands import succeed


@given(
    rows=st.lists(st.tuples(*[st.integers(0, top) for top in (4, 5, 2)]), min_size=1, max_size=40),
    group=st.none() | st.sets(st.integers(0, 5)),
)
def test_the_counts_are_those_of_listing_every_pair(rows, group):
    made, due = set(), set()
    for (cluster, *one), (other_cluster, *other) in combinations(rows, 2):
        if one[1] != other[1] and (group is None or {one[0], other[0]} & group):
            pair = frozenset([tuple(one), tuple(other)])
            made |= {pair} if cluster == other_cluster else set()
            due |= {pair} if one[0] == other[0] else set()
    clusters, entities, parties = np.array(rows).T
    members = None if group is None else np.isin(entities, list(group))
    expected = PersonLinks(len(made & due), len(made - due), len(due - made))
    assert person_links(clusters, entities, parties, members) == expected


def test_the_command_counts_a_patient_once_and_scores_each_group(tmp_path):
    visits = range(10, 60)
    truth = "".join(f"b,{row},x,\n" for row in visits) + "a,1,x,\na,2,y,twin\nb,2,y,\n"
    (tmp_path / "truth.csv").write_text("party,id,entity,group\n" + truth)
    (tmp_path / "a.csv").write_text("id,cluster_id\n1,0\n2,1\n")
    (tmp_path / "b.csv").write_text("id,cluster_id\n2,2\n" + "".join(f"{n},0\n" for n in visits))
    line = ["bloomlink", "evaluate", "a.csv", "b.csv", "--truth", "truth.csv"]
    found = json.loads(succeed(*line, "--json", cwd=tmp_path))
    assert (found["people"]["precision"], found["people"]["recall"]) == (1, 0.5)
    assert found["groups"]["twin"]["recall"] == 0
    assert "across parties, group twin" in succeed(*line, cwd=tmp_path)

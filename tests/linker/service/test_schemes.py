"""From names to cluster IDs through a real server, under each scheme."""

from collections import Counter

import pytest

from bloomlink.synth import Recipe, synthesise
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_common.study_file import save_study
from bloomlink_linker.engines.embedded.files import link_uploads
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.options import Options
from bloomlink_owner.drafting import Choices, draft_study
from bloomlink_owner.encoding import encode_file
from bloomlink_owner.reading import open_table
from tests.commands import succeed
from tests.linkers import read_clusters


@pytest.fixture(scope="module")
def population():
    return synthesise(Recipe(rows=(600, 600)))


def pairs(labels):
    return sum(count * (count - 1) // 2 for count in Counter(labels).values())


def pairwise_f1(first, second):
    return 2 * pairs(zip(first, second, strict=True)) / (pairs(first) + pairs(second))


@pytest.mark.parametrize("scheme", Scheme)
def test_the_service_finds_the_people_and_agrees_with_offline_linking(
    linker, population, tmp_path, scheme
):
    tables = {party: open_table(frame) for party, frame in population.parties.items()}
    study = draft_study(tables["a"], choices=Choices(scheme=scheme, study_id="5" * 32))
    save_study(study, tmp_path / "study.toml")
    roster = ("--party", "a", "--party", "b", "--invites", tmp_path)
    linker.succeed("project", "create", scheme, "--study", tmp_path / "study.toml", *roster)
    for party, table in tables.items():
        encode_file(table, study, bytes(range(32)), tmp_path / f"{party}.enc")
        succeed("owner", "submit", f"{party}.enc", "--invite", f"{party}.invite", cwd=tmp_path)
    link_uploads({party: tmp_path / f"{party}.enc" for party in "ab"}, study, tmp_path, Options())
    offline = Linkage.load(tmp_path)

    found = {}
    for party in tables:
        files = ("--invite", f"{party}.invite", "--ids", f"{party}.ids", "--out", f"{party}.csv")
        succeed("owner", "fetch", *files, cwd=tmp_path)
        found |= {
            (party, row): cluster for row, cluster in read_clusters(tmp_path / f"{party}.csv")
        }
    truth = {(party, str(row)): entity for party, row, entity in population.truth.iter_rows()}
    assert found.keys() == truth.keys()
    assert pairwise_f1(found.values(), offline.labels.tolist()) == 1
    assert pairwise_f1(found.values(), [truth[key] for key in found]) > 0.8

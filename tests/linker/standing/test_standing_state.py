"""A standing project large enough for small runs, on a server that is killed, copied and read."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bloomlink_common.channel import Route
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.invite import load_invite
from bloomlink_common.transport.client import Client
from bloomlink_common.transport.status import await_result
from bloomlink_linker.engines.standing import storage
from bloomlink_linker.engines.standing.marks import marks_of
from bloomlink_linker.linkage.search_plan import search_plan
from bloomlink_linker.options import Options
from bloomlink_linker.service import lifecycle, store
from bloomlink_linker.service.endpoint import await_endpoint
from bloomlink_linker.service.state import State
from tests.commands import succeed
from tests.linkers import FULL_SIZE, Linker, eventually
from tests.standing import Owners, words_by_handle

KILLS = 50 if FULL_SIZE else 3


class Served:
    def __init__(self, linker, name, rows, days=1):
        self.linker, self.name = linker, name
        self.owners = Owners(linker.folder / name, rows, 1_000)
        plan = lifecycle.Plan(name, self.owners.study, "ab", days)
        lifecycle.create(*await_endpoint(linker.state), plan, self.owners.folder, force=False)

    @property
    def project(self):
        return store.named(State(self.linker.state), self.name)

    def client(self, party):
        invite = load_invite(self.owners.folder / f"{party}.invite")
        return Client(invite, Route(retry_for=120), timeout=300)

    def start(self):
        for party, path in self.owners.first.items():
            self.client(party).submit(path)
        self.client("a").submit(self.owners.change("a", 0, 20))
        self.client("b").submit(self.owners.change("b", 0, 20))
        self.clusters()
        return self

    def clusters(self):
        results = {party: await_result(self.client(party)) for party in "ab"}
        return self.owners.clusters("a", results["a"]) | self.owners.clusters("b", results["b"])

    def assert_fresh(self):
        assert self.owners.agreement(self.clusters(), Options(threads=1)) >= 0.999


@pytest.fixture(scope="module")
def linker(tmp_path_factory):
    with Linker(tmp_path_factory.mktemp("standing")) as running:
        yield running


@pytest.fixture(scope="module")
def served(linker):
    return Served(linker, "large", 15_500).start()


def files_with(linker, words):
    """Filters and marks lie on a boundary of their own size in every file but an upload."""
    paths = [p for root in (linker.state, linker.temporary) for p in root.rglob("*") if p.is_file()]
    assert not [path for path in paths if path.suffix in (".enc", ".part")]
    contents = {path.name: np.fromfile(path, words.dtype) for path in paths}
    return {name for name, content in contents.items() if np.isin(content, words).any()}


def test_a_withdrawn_or_replaced_filter_is_erased_from_every_file(linker, served):
    owners = served.owners
    sent = [owners.first["a"], *sorted(owners.folder.glob("[0-9]*.enc"), key=lambda p: int(p.stem))]
    change = owners.change("a", 0, 10)
    before, after = (
        words_by_handle(owners.first["b"], *files) for files in (sent, [*sent, change])
    )
    old = np.array([words for handle, words in before.items() if (after[handle] != words).any()])
    held = np.array(list(after.values()))
    own = np.setdiff1d(old, held[np.isin(held, old).any(axis=1)])
    joins = search_plan(owners.study, 0, None).joins
    marks = np.setdiff1d(marks_of(old, joins, 1), marks_of(held, joins, 1))
    assert len(own) > 500 and len(marks) > 100
    assert "words-0.npy" in files_with(linker, own)
    assert "marks-0.npy" in files_with(linker, marks)

    served.client("a").submit(change)
    served.clusters()
    project = served.project
    assert storage.load_ledger(project.run_folder(project.run)).fitted_run < project.run
    assert files_with(linker, own) == set()
    assert not [name for name in files_with(linker, marks) if name.startswith("marks")]
    assert not [name for name in files_with(linker, held[:500][held[:500] > 0]) if ".db" in name]


def test_kills_during_changes_of_two_parties_lose_nothing(linker, served):
    def send(party):
        for path in changes[party]:
            served.client(party).submit(path)
            time.sleep(0.4)
        assert served.client(party).submit(changes[party][0]).repeated

    rng, before = random.Random(0), served.clusters()
    changes = {
        party: [served.owners.change(party, 5, 2) for _ in range(2 * KILLS)] for party in "ab"
    }
    with ThreadPoolExecutor() as pool:
        sending = [pool.submit(send, party) for party in "ab"]
        for _ in range(KILLS):
            time.sleep(rng.uniform(0.1, 1.5))
            linker.kill()
            linker.start()
        for each in sending:
            each.result()
    served.assert_fresh()
    assert len(served.clusters().items() & before.items()) > 0.9 * len(before)


def test_a_restored_backup_links_its_queued_change_under_the_same_ids(linker, served, tmp_path):
    before = served.clusters()
    served.client("b").submit(served.owners.change("b", 5, 2))
    assert "filters of large" in linker.succeed("backup", "--out", tmp_path / "backup.zip")
    linker.stop()
    linker.state = linker.folder / "restored"
    succeed("linker", "restore", tmp_path / "backup.zip", "--state", linker.state)
    linker.start()
    served.client("a").submit(served.owners.change("a", 5, 2))
    served.assert_fresh()
    assert len(served.clusters().items() & before.items()) > 0.99 * len(before)


def test_a_change_that_fails_to_link_can_be_discarded(linker):
    served = Served(linker, "failing", 100).start()
    before, project = served.clusters(), served.project
    ledger = project.run_folder(project.run) / "standing.json"
    intact = ledger.read_bytes()
    ledger.write_bytes(intact.replace(b'"format": 1', b'"format": 2'))
    served.client("a").submit(served.owners.change("a", 5, 2))
    with pytest.raises(BloomlinkError, match="failed"):
        served.clusters()
    ledger.write_bytes(intact)
    linker.succeed("project", "discard", "failing", "--party", "a")
    assert served.clusters() == before
    linker.succeed("project", "delete", "failing")
    assert not project.folder.exists()


def test_only_a_project_that_never_had_a_run_expires(linker, served):
    idle = Served(linker, "idle", 100)
    idle.client("a").submit(idle.owners.first["a"])
    idle.client("a").submit(idle.owners.change("a", 5, 2))
    assert len(list(idle.project.folder.rglob("*.enc"))) == 2
    State(linker.state).db.execute("UPDATE projects SET expires = 0")
    eventually(lambda: not list(idle.project.folder.iterdir()))
    assert (idle.project.phase, served.project.phase) == ("expired", "done")

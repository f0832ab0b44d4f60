"""Today's server carries on with the state, backups and invites of 0.1.0."""

import json
import re
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.commands import attempt
from tests.linkers import Linker
from tests.released.freeze import read, write
from tests.released.samples import SECRET, both, f1, rows, run

pytestmark = pytest.mark.usefixtures("stored")


@contextmanager
def serving(folder):
    """Serve folder/state on a free port, which takes the place of the invites' own."""
    with Linker(folder) as linker:
        for path in Path("projects").glob("*/*.invite"):
            address = f'address = "{linker.address}"'
            path.write_text(re.sub(r'address = ".*"', address, path.read_text()))
        yield linker


def fetch(name, party, row_map=None):
    folder = f"projects/{name}"
    ids = row_map or f"{folder}/{party}.ids"
    run(f"owner fetch --invite {folder}/{party}.invite --ids {ids} --out {name}.csv --timeout 500")
    return rows(f"{name}.csv")


def assert_an_update_keeps_the_ids(name):
    """Party a adds a row for a person whom it and b hold, and withdraws another row."""
    folder = f"projects/{name}"
    before, others = rows(f"{folder}/a.clusters.csv"), rows(f"{folder}/b.clusters.csv")
    header, *table = read("people/us/a.csv")
    shared = next(row for row in table[2:] if before[row[0]] in others.values() and all(row))
    write("new.csv", [header, ["new", *shared[1:]]])
    gone = table[1][0]
    run(
        f"owner update new.csv --withdraw {gone} --ids {folder}/a.ids "
        f"--study {folder}/study.toml {SECRET} --out new.enc"
    )
    run(f"owner submit new.enc --invite {folder}/a.invite")
    after = fetch(name, "a") | fetch(name, "b")
    assert after.pop("new") == after[shared[0]] == before[shared[0]]
    kept = {row: cluster for row, cluster in (before | others).items() if row != gone}
    assert after.keys() == kept.keys()
    # The model is fitted again, so a doubtful link may come or go.
    assert sum(after[row] == kept[row] for row in kept) >= 0.97 * len(kept)


def test_a_finished_project_gives_its_result_its_report_and_another_cut(stored):
    with serving(stored) as linker:
        before = rows("projects/finished/a.clusters.csv")
        assert fetch("finished", "a") == before
        assert json.loads(linker.succeed("project", "report", "finished"))["rows"] == 240
        linker.succeed("project", "recut", "finished")
        after = fetch("finished", "a") | fetch("finished", "b")
    assert not set(after.values()) & set(before.values())
    assert f1(after) == f1(both("projects/finished/{}.clusters.csv"))


def test_a_waiting_upload_links_with_one_made_today(stored):
    folder = "projects/waiting"
    run(f"owner encode people/us/b.csv --study {folder}/study.toml {SECRET} --out b.enc")
    with serving(stored):
        run(f"owner submit b.enc --invite {folder}/b.invite")
        found = fetch("waiting", "a") | fetch("waiting", "b", "b.ids")
    assert f1(found) >= f1(both("projects/finished/{}.clusters.csv")) - 0.03


def test_a_large_standing_project_takes_an_update_and_keeps_its_ids(stored):
    """0.1.0 stored this project's marks and candidates, so as to link only what changes."""
    with serving(stored) as linker:
        assert fetch("large", "a") == rows("projects/large/a.clusters.csv")
        assert_an_update_keeps_the_ids("large")
        report = attempt("linker", "project", "report", "large", "--state", linker.state)
    assert "run 1, the last that linked all rows" in report.stderr


def test_a_backup_restores_every_project_and_a_standing_one_takes_an_update(stored):
    run("linker restore backup.zip --state restored/state")
    with serving(stored / "restored") as linker:
        listed = json.loads(linker.succeed("project", "list", "--json"))
        phases = {project["name"]: project["phase"] for project in listed}
        assert phases == {"waiting": "waiting", "finished": "done", "standing": "done"}
        assert fetch("finished", "b") == rows("projects/finished/b.clusters.csv")
        assert_an_update_keeps_the_ids("standing")

"""A standing project through the commands, as its owners and its operator see it."""

import re
import shutil
from pathlib import Path

import polars as pl
import pytest

import bloomlink
from tests.commands import fail, succeed
from tests.linkers import Linker, read_clusters
from tests.populations import invent

KEYS = ("--study", "study.toml", "--secret", "secret.key")
UPDATE = ("owner", "update", *KEYS, "--ids", "a.ids")


class Desk:
    def __init__(self, linker):
        self.linker, self.folder = linker, linker.folder
        self.frames, _ = invent(rows=(300, 300))
        for party, frame in self.frames.items():
            frame.write_csv(self.folder / f"{party}.csv")
        self.do("owner", "init", "a.csv", "--standing", "--out", "study.toml")
        self.do("owner", "secret", "new", "--out", "secret.key")
        roster = ("--party", "a", "--party", "b", "--invites", self.folder)
        linker.succeed("project", "create", "p", "--study", self.folder / "study.toml", *roster)
        for party in "ab":
            self.do("owner", "encode", f"{party}.csv", *KEYS, "--out", f"{party}.enc")
            self.submit(f"{party}.enc", party)

    def do(self, *arguments):
        return succeed(*arguments, cwd=self.folder)

    def refuse(self, *arguments):
        return fail(*arguments, cwd=self.folder)

    def submit(self, file, party="a", *options):
        return self.do("owner", "submit", file, "--invite", f"{party}.invite", *options)

    def fetch(self, party, *options, ids=None):
        files = ("--invite", f"{party}.invite", "--ids", ids or f"{party}.ids", "--out", "out.csv")
        said = self.do("owner", "fetch", *files, *options)
        run = int(re.search(r"from run (\d+)", said)[1])
        return run, dict(read_clusters(self.folder / "out.csv"))


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with Linker(tmp_path_factory.mktemp("standing")) as linker:
        yield Desk(linker)


def test_rows_are_added_corrected_and_withdrawn_under_lasting_ids(desk):
    (run, a), (_, b) = desk.fetch("a"), desk.fetch("b")
    alone_in_b = [row for row, cluster in b.items() if cluster not in a.values()][:2]
    gone, corrected = [row for row, cluster in a.items() if cluster not in b.values()][:2]
    twins = desk.frames["b"].filter(desk.frames["b"]["id"].is_in(alone_in_b))
    twins.with_columns(id=twins["id"].replace(alone_in_b, ["new", corrected])).write_csv(
        desk.folder / "monday.csv"
    )
    old_map = (desk.folder / "a.ids").read_text()
    said = desk.do(*UPDATE, "monday.csv", "--withdraw", gone, "--out", "monday.enc")
    assert "1 new, 1 corrected and 1 withdrawn" in said
    assert (desk.folder / "a.ids").read_text().startswith(old_map)
    assert (desk.folder / "monday.enc").stat().st_size < 5_000
    assert desk.fetch("a") == (run, a)

    desk.submit("monday.enc")
    (later, new_a), (_, new_b) = desk.fetch("a"), desk.fetch("b")
    assert later == run + 1
    assert new_a.keys() == a.keys() - {gone} | {"new"}
    assert new_a["new"] == new_b[alone_in_b[0]] == b[alone_in_b[0]]
    assert new_a[corrected] == new_b[alone_in_b[1]] == a[corrected]
    assert len(new_a.items() & a.items()) > 290
    assert desk.fetch("a", "--since", run) == (later, dict(new_a.items() - a.items()))

    (desk.folder / "gone.txt").write_text("new\n")
    desk.do(*UPDATE, "--withdraw-list", "gone.txt", "--out", "tuesday.enc")
    desk.submit("tuesday.enc")
    for repeated in ("monday.enc", "a.enc"):
        assert "already had" in desk.submit(repeated)
    last, rows = desk.fetch("a")
    assert (last, "new" in rows) == (run + 2, False)


def test_a_new_cut_gives_new_ids_and_the_next_run(desk):
    run, old = desk.fetch("b")
    desk.linker.succeed("project", "recut", "p", "--threshold", 0.9)
    later, new = desk.fetch("b")
    assert (later, new.keys()) == (run + 1, old.keys())
    assert not set(old.values()) & set(new.values())


def test_changes_that_would_lose_rows_are_refused_and_leave_the_map_alone(desk):
    frame, row_map = desk.frames["a"], (desk.folder / "a.ids").read_bytes()
    frame.head(5).write_csv(desk.folder / "few.csv")
    frame.head(5).drop("id").write_csv(desk.folder / "nameless.csv")
    for arguments, cause in [
        (("owner", "encode", "few.csv", *KEYS, "--previous", "a.ids"), "owner update"),
        ((*UPDATE, "--withdraw-list", "a.csv"), "--withdraw-most"),
        ((*UPDATE, "nameless.csv"), "--id-column"),
        ((*UPDATE, "few.csv", "--withdraw", frame["id"][0]), "also to be withdrawn"),
        ((*UPDATE, "--withdraw", "nobody"), "lacks 1 of the IDs"),
    ]:
        assert cause in desk.refuse(*arguments, "--out", "x.enc")
    assert not list(desk.folder.glob("*x.*"))
    assert (desk.folder / "a.ids").read_bytes() == row_map


def test_the_linker_refuses_a_change_that_is_stale_or_from_another_map(desk):
    for name in ("older", "newer"):
        desk.do(*UPDATE, "--withdraw", desk.frames["a"]["id"][-1], "--out", f"{name}.enc")
    submit = ("owner", "submit", "older.enc", "--invite")
    assert "another row map" in desk.refuse(*submit, "b.invite")
    desk.submit("newer.enc")
    assert "older than your last" in desk.refuse(*submit, "a.invite")
    offline = ("linker", "link", "older.enc", "--study", "study.toml", "--out", "offline")
    assert "is a change" in desk.refuse(*offline)


def test_a_whole_file_keeps_ids_with_its_map_and_needs_start_over_without(desk):
    _, old = desk.fetch("b")
    desk.frames["b"].slice(3).write_csv(desk.folder / "b2.csv")
    desk.do("owner", "encode", "b2.csv", *KEYS, "--previous", "b.ids", "--out", "b2.enc")
    desk.submit("b2.enc", "b")
    _, new = desk.fetch("b", ids="b2.ids")
    assert len(new) == 297 and len(new.items() & old.items()) > 290

    old_map = (desk.folder / "b.ids").read_bytes()
    desk.do("owner", "encode", "b.csv", *KEYS, "--out", "b.enc", "--force")
    assert (desk.folder / "b.replaced-1.ids").read_bytes() == old_map
    assert "--previous" in desk.refuse("owner", "submit", "b.enc", "--invite", "b.invite")
    desk.submit("b.enc", "b", "--start-over")
    files = ("--invite", "b.invite", "--ids", "b2.ids", "--out", "x.csv")
    assert "another encoding" in desk.refuse("owner", "fetch", *files)
    assert desk.fetch("b")[1].keys() == old.keys()


def test_the_linker_refuses_a_change_made_against_an_older_copy_of_the_map(desk):
    def add(row, ids):
        desk.frames["a"].head(1).with_columns(id=pl.lit(row)).write_csv(desk.folder / "one.csv")
        files = ("one.csv", "study.toml", "secret.key", ids, "one.enc")
        bloomlink.update(*(desk.folder / name for name in files), force=True)

    def refusal():
        return desk.refuse("owner", "submit", "one.enc", "--invite", "a.invite")

    shutil.copy(desk.folder / "a.ids", desk.folder / "copy.ids")
    add("never sent", "a.ids")
    add("sent", "a.ids")
    desk.submit("one.enc")
    for row in ("first try", "second try", "third try"):  # the copy grows past the real map
        add(row, "copy.ids")
        assert "older row map" in refusal()

    whole = pl.concat(
        [desk.frames["a"], pl.read_csv(desk.folder / "one.csv", infer_schema=False)],
        how="vertical_relaxed",
    )
    whole.write_csv(desk.folder / "a2.csv")
    desk.do("owner", "encode", "a2.csv", *KEYS, "--previous", "a.ids", "--out", "a2.enc")
    desk.submit("a2.enc")
    add("late", "a.ids")
    assert "older row map" in refusal()

    pl.read_csv(desk.folder / "a2.ids", infer_schema=False).sort("id").write_csv(
        desk.folder / "a.ids"
    )
    add("late", "a.ids")
    desk.submit("one.enc")
    assert desk.fetch("a")[1].keys() == {*whole["id"], "late"}


def test_no_run_number_is_used_again_after_a_restore(desk):
    def restore(name):
        desk.linker.stop()
        desk.linker.state = desk.folder / name
        desk.do("linker", "restore", "backup.zip", "--state", name)
        desk.linker.start()

    def new_run():
        desk.linker.succeed("project", "recut", "p")
        return desk.fetch("a")[0]

    kept, rows = desk.fetch("a")
    desk.linker.succeed("backup", "--out", desk.folder / "backup.zip")
    lost = new_run()
    restore("restored")
    assert desk.fetch("a") == (kept, rows)
    desk.do(*UPDATE, "--withdraw", "late", "--out", "after.enc")
    desk.submit("after.enc")
    resumed, _ = desk.fetch("a")
    assert resumed > lost
    files = ("--invite", "a.invite", "--ids", "a.ids", "--out", "out.csv")
    assert "was lost" in desk.refuse("owner", "fetch", *files, "--since", lost)
    assert len(desk.fetch("a", "--since", kept)[1]) < 5
    restore("restored again")
    assert new_run() > resumed
    assert "was lost" in desk.refuse("owner", "fetch", *files, "--since", resumed)


@pytest.mark.parametrize("page", ["standing.md", "owners.md", "threat-model.md"])
def test_the_docs_say_what_a_changed_id_tells_an_owner(page):
    text = " ".join((Path(__file__).parents[3] / "docs" / page).read_text().split())
    assert "a changed ID tells an owner that some other record touched the cluster" in text

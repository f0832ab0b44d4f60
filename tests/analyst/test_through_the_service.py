"""The three roles around a real linker."""

import shutil

import polars as pl
import pytest

import bloomlink
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.invite import load_invite
from bloomlink_common.transport.client import Client
from tests.commands import fail, succeed
from tests.linkers import Linker
from tests.recipients import KEPT, PARTIES, Sitting, clusters, invented

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROSTER = [word for party in PARTIES for word in ("--party", party)]


@pytest.fixture(scope="module")
def linker(tmp_path_factory):
    with Linker(tmp_path_factory.mktemp("linker")) as running:
        yield running


def create(linker, name, folder):
    study = ("--study", folder / "study.toml")
    return linker.succeed("project", "create", name, *study, *ROSTER, "--invites", folder)


def test_a_registry_a_hospital_and_a_death_register_deliver_exactly_the_cohort(linker, tmp_path):
    def do(line):
        return succeed(*line.split(), cwd=tmp_path)

    frames, entity = invented()
    for party, frame in frames.items():
        frame.write_csv(tmp_path / f"{party}.csv")
    digits = do("analyst keygen --out analyst.private").split("fingerprint is ")[1][:35]
    said = [
        do("owner init hospital.csv --out study.toml --recipient analyst.public --cohort registry")
    ]
    bloomlink.new_secret(tmp_path / "secret.key")
    assert "recipient.invite" in create(linker, "cancer", tmp_path)
    for party in PARTIES:
        said += [
            do(
                f"owner encode {party}.csv --study study.toml --secret secret.key --out {party}.enc"
            ),
            do(f"owner attach {party}.csv --ids {party}.ids --study study.toml --keep {KEPT}"),
        ]
        bloomlink.submit(tmp_path / f"{party}.enc", tmp_path / f"{party}.invite")
    assert all(digits in words and "whom registry holds" in words for words in said)
    own = "--invite recipient.invite --key analyst.private"
    payloads = " ".join(f"{party}.payload" for party in PARTIES)
    do(f"analyst merge {payloads} {own} --out out --by sex")

    tables = {p: pl.read_csv(tmp_path / "out" / f"{p}.csv", infer_schema=False) for p in PARTIES}
    rows = pl.concat(tables.values())
    assert rows.columns == ["person_id", "link_quality", "link_probability", *KEPT.split(",")]
    (run,) = (path.parent for path in linker.state.rglob("dendrogram.npz"))
    assert clusters(rows) == Sitting(tmp_path, frames, None).cohort_by_the_linkers_run(run)
    for party, table in tables.items():
        kept = frames[party].select(KEPT.split(",")).filter(pl.col("note").is_in([*table["note"]]))
        assert table.select(kept.columns).sort("note").equals(kept.sort("note"))
    cohort = {entity.get(note) for note in frames["registry"]["note"]}
    wanted = {note for note in frames["hospital"]["note"] if entity[note] in cohort}
    assert len(wanted ^ {*tables["hospital"]["note"]}) < 0.1 * len(wanted) < 50
    assert len(tables["registry"]) == len(frames["registry"])

    sealed = [(tmp_path / f"{party}.payload").read_bytes()[200:232] for party in PARTIES]
    private = [*sealed, b"confidential", b"ward 1", bytes.fromhex(rows["person_id"][0])]
    for path in filter(lambda path: path.is_file(), linker.folder.rglob("*")):
        assert not [part for part in private if part in path.read_bytes()], path
    assert [path.name for path in run.glob("*.result")] == ["recipient.result"]

    own = "--invite hospital.invite --ids hospital.ids --out clusters.csv"
    assert "no owner gets a result" in fail("owner", "fetch", *own.split(), cwd=tmp_path)
    hospital, analyst = (
        Client(load_invite(tmp_path / f"{name}.invite")) for name in ("hospital", "recipient")
    )
    for call, refusal in (
        (hospital.result, "no owner gets a result"),
        (hospital.release, "an owner's invite"),
        (lambda: analyst.submit(tmp_path / "deaths.enc"), "cannot upload"),
    ):
        with pytest.raises(BloomlinkError, match=refusal):
            call()

    shutil.copy(tmp_path / "recipient.invite", tmp_path / "old.invite")
    again = ("--party", "recipient", "--invites", tmp_path, "--force")
    linker.succeed("project", "reissue", "cancer", *again)
    linker.succeed("project", "recut", "cancer", "--threshold", 0.999)
    files = [tmp_path / "hospital.payload"], tmp_path / "analyst.private"
    with pytest.raises(BloomlinkError, match="opens no such project"):
        bloomlink.merge(*files, invite=tmp_path / "old.invite")
    with pytest.warns(UserWarning, match="no new table for registry, deaths"):
        stricter = bloomlink.merge(*files, invite=tmp_path / "recipient.invite")
    assert {*stricter["hospital"]["note"]} < {*tables["hospital"]["note"]}
    linker.succeed("project", "report", "cancer", "--out", tmp_path / "report.html")
    assert "Project cancer, run 2." in (tmp_path / "report.html").read_text()
    linker.succeed("project", "delete", "cancer")


def test_a_standing_project_keeps_its_ids_and_never_releases_a_withdrawn_row(linker, tmp_path):
    frames = invented()[0]
    late = frames["registry"].head(5).with_columns(pl.col("id", "note") + " again")
    sitting = Sitting.of(tmp_path, frames, cohort="registry", standing=True)
    create(linker, "standing", tmp_path)
    for party, path in sitting.uploads.items():
        bloomlink.submit(path, tmp_path / f"{party}.invite")

    def merged(**options):
        invite = tmp_path / "recipient.invite"
        tables = bloomlink.merge(sitting.payloads, sitting.key, invite=invite, **options)
        return dict(pl.concat(tables.values()).select("note", "person_id").iter_rows())

    before = merged()
    gone = next(row for row in frames["hospital"].iter_rows(named=True) if row["note"] in before)
    files = [tmp_path / name for name in ("secret.key", "hospital.ids", "change.enc")]
    bloomlink.update(late, sitting.study, *files, withdraw=gone["id"])
    bloomlink.submit(files[-1], tmp_path / "hospital.invite")
    with pytest.raises(BloomlinkError, match="lacks 5 of the rows of hospital"):
        merged()
    with pytest.warns(UserWarning, match="lacks 5 rows"):
        assert gone["note"] not in merged(allow_missing=True)
    sitting.seal("hospital", pl.concat([frames["hospital"], late]))  # with the withdrawn row
    after = merged()
    assert before.keys() - after.keys() == {gone["note"]}
    assert all(after[note] == before[note.removesuffix(" again")] for note in late["note"])
    assert sum(after.get(note) != person for note, person in before.items()) <= 3
    linker.succeed("project", "delete", "standing")


@pytest.mark.parametrize(
    ("roster", "refusal"),
    [(["a", "b"], "the people of registry"), (["Registry", "Recipient"], "names the analyst")],
)
def test_a_roster_that_does_not_fit_the_study_is_refused(
    linker, sitting, tmp_path, roster, refusal
):
    parties = [word for party in roster for word in ("--party", party)]
    options = ("--study", sitting.folder / "study.toml", "--invites", tmp_path)
    assert refusal in linker.fail("project", "create", "unfit", *parties, *options)
    assert not [*tmp_path.iterdir()]

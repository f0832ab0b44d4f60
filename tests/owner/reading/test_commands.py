import csv

import pytest

from tests.commands import fail, succeed

HEADER = "id,first,last,dob,phone,MRN,next of kin name,diagnosis,=cost"
ODD_ROWS = [
    "01,Ann,Lee,someday,617-555-0142,m1,Bo Lee,=1+1,-5",
    "02,Bo,N/A,1900-01-01,,m2,,@SUM(A1),+1e3",
    "03,Cy,Ng,1980-13-01,000-000-0000,m3,, -2+3,",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("owner")
    crowd = [
        f"1{n:02},Jo{letter},{letter}ox,19{50 + n}-03-04,617-555-0100,n{n},,flu,1"
        for n, letter in enumerate("abcdefghijklmnopqrst")
    ]
    rows = ODD_ROWS + crowd
    (folder / "a.csv").write_text("\n".join([HEADER, *rows]))
    clusters = [f"{row.split(',')[0]},c{n}" for n, row in enumerate(rows)]
    (folder / "a.clusters.csv").write_text("\n".join(["id,cluster_id", *reversed(clusters)]))
    (folder / "stale.csv").write_text("\n".join(["id,cluster_id", *clusters[1:]]))
    return folder


def test_check_counts_faults_and_shows_values_only_when_asked(folder):
    succeed("owner", "init", "a.csv", "--out", "study.toml", "--scheme", "clk", cwd=folder)
    report = succeed("owner", "check", "a.csv", "--study", "study.toml", cwd=folder)
    counts = {line.split()[0]: line.split()[1:] for line in report.splitlines() if "%" in line}
    assert counts["family"] == ["1", "(4.3%)", "0", "0"]
    assert counts["birth_date"] == ["1", "(4.3%)", "1", "0"]
    assert "1 impossible dates, kept as likely typos (row 3)" in report
    assert "too empty to link: 1 of 23 (row 2)" in report
    assert "someday" not in report
    shown = succeed("owner", "check", "a.csv", "--show-values", cwd=folder)
    assert "row 1: 'someday'" in shown
    assert "'175550100' in 20 rows" in shown


def test_attach_writes_cluster_ids_and_kept_columns_that_no_spreadsheet_runs(folder):
    succeed("owner", "attach", "a.csv", "a.clusters.csv", "--keep", "Diagnosis,=cost", cwd=folder)
    rows = list(csv.reader((folder / "a.analyst.csv").read_text().splitlines()))
    assert len(rows) == 24
    assert rows[:4] == [
        ["cluster_id", "diagnosis", "'=cost"],
        ["c0", "'=1+1", "-5"],
        ["c1", "'@SUM(A1)", "+1e3"],
        ["c2", "' -2+3", ""],
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.clusters.csv", "--keep", "diagnosis,dob"], "dob may identify people"),
        (["a.clusters.csv", "--keep", "MRN"], "MRN may identify people"),
        (["a.clusters.csv", "--keep", "next of kin name"], "may identify people"),
        (["a.clusters.csv", "--keep", "id", "--map", "id=ignore"], "holds the row IDs"),
        (["a.clusters.csv", "--keep", "ward"], "no column ward"),
        (["stale.csv", "--keep", "diagnosis"], "does not belong to a.csv"),
    ],
)
def test_attach_refuses_and_writes_nothing(folder, arguments, message):
    assert message in fail("owner", "attach", "a.csv", *arguments, "--out", "no.csv", cwd=folder)
    assert not (folder / "no.csv").exists()


def test_attach_keeps_a_column_that_the_owner_clears(folder):
    options = ["--keep", "dob", "--map", "dob=ignore", "--out", "dated.csv"]
    succeed("owner", "attach", "a.csv", "a.clusters.csv", *options, cwd=folder)
    assert (folder / "dated.csv").read_text().startswith("cluster_id,dob\nc0,someday\n")

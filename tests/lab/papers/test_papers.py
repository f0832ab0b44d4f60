"""Both papers' commands, at a tiny scale."""

import sys
from pathlib import Path

from tests.commands import fail, succeed


def tables(folder):
    """Each table of the report, as rows of cells under its title."""
    sections = (part.splitlines() for part in (folder / "report.md").read_text().split("## ")[1:])
    return {
        title: [line[2:-2].split(" | ") for line in lines if line.startswith("|")][2:]
        for title, *lines in sections
    }


def titled(found, words):
    return next(rows for title, rows in found.items() if words in title)


def test_a_report_replaces_no_other_document_or_picture(tmp_path):
    for name in ("mi-thresholds.png", "report.md"):
        (tmp_path / name).write_text("# Mine")
        assert f"{name} already exists" in fail("bloomlink", "paper", "mi", "--out", tmp_path)
        assert (tmp_path / name).read_text() == "# Mine"


def test_the_mi_report_shows_equal_clusters_from_the_algorithms_over_all_pairs(tmp_path):
    succeed("bloomlink", "paper", "mi", "--scale", 0.004, "--out", tmp_path)
    found = tables(tmp_path)
    for table in ("Table 1", "Table 2"):
        rows = [row for row in titled(found, table) if not row[2].startswith("TPA")]
        assert len(rows) == 12
        assert len({(row[0], row[-1].rpartition(",")[0]) for row in rows}) == 3
    accuracy = {row[0]: float(row[1][:-1]) for row in titled(found, "Tables 4 and 5")}
    assert accuracy["No options"] > accuracy["EDall, constant 1"] > accuracy["Exact matching"]
    assert (tmp_path / "mi-thresholds.png").read_bytes().startswith(b"\x89PNG")


def test_the_orrico_report_shows_the_tree_losing_only_pairs_with_errors(tmp_path):
    succeed("bloomlink", "paper", "orrico", "--scale", 0.01, "--out", tmp_path)
    found = tables(tmp_path)
    assert len(titled(found, "10 encodings")) == 15
    kept = {row[0]: [float(cell) for cell in row[1:]] for row in titled(found, "kind of error")}
    assert kept.pop("none") == [1, 1, 1]
    assert min(map(min, kept.values())) < 1
    assert {path.name for path in tmp_path.glob("*.png")} == {"orrico-roc.png", "orrico-sweeps.png"}


def test_a_scale_or_a_peer_that_cannot_work_is_refused_before_any_work(tmp_path):
    out, no_python = tmp_path / "out", Path(sys.executable).with_name("owner")
    assert "at most 1" in fail("bloomlink", "paper", "orrico", "--scale", 2, "--out", out)
    said = fail("bloomlink", "paper", "mi", "--recordlinkage", no_python, "--out", out)
    assert "could not run recordlinkage" in said
    assert not out.exists()

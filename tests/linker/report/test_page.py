"""The report, as Chromium shows it."""

import json
import re
import shutil

import polars as pl
import pytest

import bloomlink
from tests.browsers import assert_nothing_is_lost, long_names, opened
from tests.commands import succeed


@pytest.fixture(scope="module")
def run(files):
    out, truth = files / "out", files / "truth.csv"
    succeed("bloomlink", "link", files / "a.csv", files / "b.csv", "--out", out, "--truth", truth)
    return out


def test_the_page_shows_the_runs_own_figures(browser, run):
    page = opened(browser, run / "report.html")
    a, b = (pl.read_csv(run / f"{party}.csv")["cluster_id"] for party in "ab")
    assert page.locator("#headline dd").all_inner_texts()[:2] == [
        "2,710",
        f"{pl.concat([a, b]).n_unique():,}",
    ]
    cells = page.locator("#parties tbody tr").first.locator("td").all_inner_texts()
    assert cells[0] == "1,503"
    assert cells[1] == f"{a.n_unique() // 10 * 10:,}+"
    assert page.locator("#shared td").first.inner_text() == f"{len({*a} & {*b}) // 10 * 10}+"
    assert page.inner_text("#verdict h2") == "This run can be released"
    assert re.search(
        r"Study 0{32}. Made on 20\d\d-\d\d-\d\d by Bloomlink \d", page.inner_text("header")
    )
    assert page.locator("#recut tbody th").all_inner_texts()[-2:] == ["0.999", "0.9999"]
    assert "linker recut" in page.inner_text("#recut")
    assert page.locator("#scores rect.above").count()
    assert page.locator("#scores text.cut").text_content() == "cut 0.5"
    assert "100.0%" in page.inner_text("#search")
    stages = page.locator("#time th").all_inner_texts()
    assert stages == ["Draft and encode", "Search", "Score", "Cluster"]
    assert not page.locator("#warnings").count()


def test_the_truth_adds_curves_that_pass_through_the_true_score(browser, run):
    page = opened(browser, run / "report.html")
    plot = page.locator("#cuts .plot").bounding_box()
    lines = [line.bounding_box() for line in page.locator("#cuts polyline").all()]
    assert len(lines) == 4
    assert all(plot["width"] / 2 < line["width"] < plot["width"] for line in lines)
    truth = json.loads((run / "summary.json").read_text())["truth"]
    here = truth["curves"]["threshold"].index(0.5)
    for measure in ("precision", "recall"):
        assert truth["curves"][measure][here] == pytest.approx(truth[measure], abs=1e-4)


@pytest.mark.parametrize(("width", "media"), [(340, "screen"), (700, "print")])
def test_nothing_overflows_a_narrow_window_or_a_sheet(browser, run, width, media):
    page = opened(browser, run / "report.html", width)
    page.emulate_media(media=media)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    labels = [text.bounding_box() for text in page.locator(".plot text").all()]
    assert all(box["x"] >= 0 and box["height"] >= 11 for box in labels)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_party_name_with_html_in_it_stays_text(browser, files, tmp_path):
    name = "<img src=x onerror=\"document.title='run'\">&amp;{{ 7 * 7 }}</svg><script>"
    a, b = (pl.read_csv(files / f"{party}.csv", infer_schema=False) for party in "ab")
    linked = bloomlink.link({name: a, "b": b.with_columns(pl.col("dob").reverse())})
    (tmp_path / "report.html").write_text(linked.report(), encoding="utf-8")
    page = opened(browser, tmp_path / "report.html")
    assert (page.title(), page.locator("img, script").count()) == ("Linkage report", 0)
    assert all(name in page.inner_text(part) for part in ("#parties", "#fields", "#warnings"))
    assert page.locator("#fields .suspect").count() == 1
    assert page.inner_text("#verdict h2").startswith("Do not release")


def test_a_tiny_run_shows_no_count_and_no_chart(browser, files, tmp_path):
    pl.read_csv(files / "a.csv", infer_schema=False).head(4).write_csv(tmp_path / "a.csv")
    shutil.copy(tmp_path / "a.csv", tmp_path / "b.csv")
    succeed("bloomlink", "link", "a.csv", "b.csv", "--out", "out", cwd=tmp_path)
    page = opened(browser, tmp_path / "out" / "report.html")
    cells = page.locator("#headline dd, #shared td, #parties td, #sizes td").all_inner_texts()
    assert {re.sub(r"\s", "", cell) for cell in cells} == {"<10", "–", ""}
    assert not page.locator(".plot").count()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("count", [3, 12, 32])
def test_many_long_names_lose_nothing_on_a_phone_or_on_paper(browser, files, tmp_path, count):
    rows = pl.read_csv(files / "a.csv", infer_schema=False).head(400)
    linked = bloomlink.link({n: rows.sample(250, seed=i) for i, n in enumerate(long_names(count))})
    (path := tmp_path / "report.html").write_text(linked.report(), encoding="utf-8")
    page = opened(browser, path)
    counts = page.locator("#shared dd, #shared tbody td:nth-child(2)").all_inner_texts()
    first, *_, last = (set(frame["cluster_id"]) for frame in linked.values())
    assert counts[count - 2] == f"{len(first & last) // 10 * 10}+"
    assert len(counts) == (3 if count == 3 else count * (count - 1))
    assert page.evaluate("document.documentElement.scrollHeight") < 2_500 + 250 * count
    assert_nothing_is_lost(browser, path)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_rounded_total_is_not_shown_as_exact(browser, files, tmp_path):
    rows = pl.read_csv(files / "a.csv", infer_schema=False)
    linked = bloomlink.link({"a": rows.head(15), "b": rows.slice(11, 15)})
    (path := tmp_path / "report.html").write_text(linked.report(), encoding="utf-8")
    assert opened(browser, path).locator("#headline dd").all_inner_texts()[:2] == ["30", "20–29"]

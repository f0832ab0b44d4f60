"""The quality page, as Chromium shows it."""

import polars as pl
import pytest

import bloomlink
from tests.browsers import assert_nothing_is_lost, chromium, long_names, opened
from tests.recipients import Sitting, invented

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


def test_a_group_that_links_worse_is_marked_and_a_rare_value_is_not_shown(
    browser, sitting, result, tmp_path
):
    merged = bloomlink.merge(sitting.payloads, sitting.key, result=result)["registry"]
    unlinked = merged.filter(pl.col("link_probability").is_null())["note"]
    worse = pl.col("note").is_in([*unlinked.head(60), *merged["note"].tail(20)])
    rare, markup = pl.int_range(pl.len()) < 3, "<img src=x>{{ 7 * 7 }}"
    ward = pl.when(rare).then(pl.lit("rare")).when(worse).then(pl.lit(markup)).otherwise("ward")
    frame = sitting.frames["registry"].with_columns(ward=ward)
    payloads = [sitting.seal("registry", frame, tmp_path / "a.payload"), *sitting.payloads[1:]]
    tables = bloomlink.merge(payloads, sitting.key, result=result, out=tmp_path, by="Ward,sex")
    page = opened(browser, tmp_path / "quality.html")
    (marked,) = page.locator(".suspect").all()
    group = tables["registry"].filter(ward=markup)
    people = group["person_id"].n_unique()
    linked = group.drop_nulls("link_probability")["person_id"].n_unique()
    assert marked.locator("th").inner_text().startswith(markup)
    assert marked.locator("td").all_inner_texts()[1] == f"{linked / people:.0%}"
    assert "rare" not in page.inner_text("body") and not page.locator("img").count()
    assert page.locator(".groups h2").all_inner_texts() == ["By Ward", "By sex"]
    everyone = tables["registry"]["person_id"].n_unique()
    assert page.locator("#headline dd").first.inner_text() == f"{everyone // 10 * 10}+"


@pytest.mark.parametrize("count", [3, 12, 32])
def test_many_long_names_lose_nothing_on_a_phone_or_on_paper(browser, tmp_path, count):
    rows = invented((200,), ["all"])[0]["all"]
    frames = {name: rows.sample(80, seed=seed) for seed, name in enumerate(long_names(count))}
    many = Sitting.of(tmp_path, frames)
    bloomlink.merge(many.payloads, many.key, result=many.link(), out=tmp_path, by="sex")
    page = opened(browser, tmp_path / "quality.html")
    assert page.locator("#cohort h3").all_inner_texts() == [*frames]
    assert page.locator("#cohort dd").count() == count * (count - 1 + 3)
    assert_nothing_is_lost(browser, tmp_path / "quality.html")


def test_an_unreliable_run_says_why_to_the_analyst(browser, tmp_path):
    frames = invented((1_500, 1_500), ("registry", "hospital"))[0]
    frames["hospital"] = frames["hospital"].with_columns(pl.col("dob").reverse())
    misread = Sitting.of(tmp_path, frames)
    with pytest.warns(UserWarning, match="not reliable"):
        merged = bloomlink.merge(misread.payloads, misread.key, result=misread.link(), out=tmp_path)
    assert not merged.reliable
    assert "not reliable" in opened(browser, tmp_path / "quality.html").inner_text(".doubtful")

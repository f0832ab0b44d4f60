"""Pages as Chromium shows and prints them."""

import re
import shutil
import subprocess
import unicodedata
from contextlib import contextmanager

import pytest

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
PHONE = 340
_PAST_AN_EDGE = """() => [...document.body.querySelectorAll('*')].filter(part => {
    const box = part.getBoundingClientRect();
    const clipped = !part.closest('svg') && part.scrollWidth > part.clientWidth + 1;
    return box.width && (box.left < 0 || box.right > innerWidth || (part.clientWidth && clipped));
}).map(part => part.outerHTML.slice(0, 80))"""


@contextmanager
def chromium():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


def opened(browser, path, width=1100):
    """The page, having checked that it asks for nothing else and logs no error."""
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.goto(path.as_uri())
    assert events == [path.as_uri()]
    return page


def long_names(count):
    return [f"leeds_and_west_yorkshire_teaching_hospitals_trust_{n:02}" for n in range(count)]


def assert_nothing_is_lost(browser, path):
    """Nothing passes the edge of a phone, and the PDF has each letter and digit of the page."""
    page = opened(browser, path, PHONE)
    assert page.evaluate(_PAST_AN_EDGE) == []
    if not shutil.which("pdftotext"):
        pytest.skip("needs poppler-utils")
    page.pdf(path=(pdf := path.with_suffix(".pdf")), format="A4")
    printed = subprocess.check_output(["pdftotext", "-raw", pdf, "-"], text=True)
    printed = re.sub(r"\W", "", unicodedata.normalize("NFKC", printed))
    page.emulate_media(media="print")
    lines = page.locator("h1, h2, h3, p, li, .entry dl, tbody tr, #headline div").all_inner_texts()
    assert [line for line in lines if re.sub(r"\W", "", line) not in printed] == []

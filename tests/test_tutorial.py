import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from bloomlink_linker.service.launch import running_linker
from tests.commands import succeed

ROOT = Path(__file__).parents[1]
TUTORIAL = (ROOT / "docs" / "tutorial.md").read_text("utf-8")


def follow(tutorial, folder):
    """Each command, with the lines shown after it and what it really printed."""
    digits = {}
    with ExitStack() as held:
        for kind, block in re.findall(r"^```(\w+)\n(.*?)^```", tutorial, re.MULTILINE | re.DOTALL):
            if kind == "python":
                subprocess.run([sys.executable, "-c", block], cwd=folder, check=True)
            elif kind == "sh":
                assert block == "linker serve --state state\n"
                held.enter_context(running_linker(folder / "state"))
            else:
                for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                    command, *shown = step.splitlines()
                    printed = succeed(*(digits.get(w, w) for w in command.split()), cwd=folder)
                    if party := re.match(r"owner secret keygen --out (\w+)", command):
                        digits[f"{party[1].upper()}_DIGITS"] = printed.split()[-1]
                    yield command, shown, printed


def without_numbers(text):
    return " ".join(re.sub(r"\d[\d,.]*", "0", text).split())


def test_the_tutorial_runs_and_prints_what_it_shows(tmp_path):
    for command, shown, printed in follow(TUTORIAL, tmp_path):
        for line in shown:
            assert line == "…" or without_numbers(line) in without_numbers(printed), command
    visits = (tmp_path / "merged" / "hospital.csv").read_text().splitlines()
    assert 600 < len(visits) < 800
    assert all((tmp_path / page).exists() for page in ("disclosure.html", "report.html"))


def test_the_index_lists_every_page():
    index = (ROOT / "docs" / "README.md").read_text("utf-8")
    pages = {path.name for path in (ROOT / "docs").glob("*.md")} - {"README.md"}
    assert set(re.findall(r"\]\(([\w-]+\.md)\)", index)) == pages

import re
from pathlib import Path

from bloomlink_linker.service.launch import running_linker
from tests.commands import succeed
from tests.populations import invent

README = Path(__file__).parents[1] / "README.md"


def test_the_commands_of_the_main_job_work_as_written(tmp_path):
    for name, frame in invent(rows=(300, 300))[0].items():
        frame.write_csv(tmp_path / f"{name}.csv")
    lines = re.findall(r"^(?:owner|linker|bloomlink) .*", README.read_text("utf-8"), re.MULTILINE)
    assert "linker serve --state state" in lines
    with running_linker(tmp_path / "state"):
        for line in lines:
            if line.startswith("linker serve"):
                continue
            succeed(*line.split(), cwd=tmp_path)
            # The README shows one owner's steps, and party b takes the same.
            if re.match(r"owner (encode .* a\.enc|submit)", line):
                succeed(*re.sub(r"\ba\.", "b.", line).split(), cwd=tmp_path)
    for result in ("a.clusters.csv", "rehearsal/a.csv", "plain/b.csv"):
        assert len((tmp_path / result).read_text().splitlines()) == 301

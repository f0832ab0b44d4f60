"""The folder where benchmarks keep their invented households, and the options that they share."""

import argparse
import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from measuring import measure_once, ours

import bloomlink.synth

MILLION = 1_000_000
SMALL = 1_000


@dataclass(frozen=True)
class Workspace:
    folder: Path
    names: Path | None
    scale: float
    repeats: int

    def rows(self, full: int) -> int:
        """A party's rows at this scale."""
        return max(round(full * self.scale), SMALL)

    def households(self, rows: int) -> Path:
        """A folder with a.csv and b.csv of that many rows each, and truth.csv. It is kept."""
        folder = self.folder / f"households-{rows}-{self._origin()}"
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            names = ("--names", self.names) if self.names else ()
            measure_once(ours(f"bloomlink synth --force --rows {rows} --out", partial, *names))
            partial.rename(folder)
        return folder

    @contextmanager
    def scratch(self, rows: int | None = None) -> Iterator[Path]:
        """A folder for one case's outputs. Given `rows`, it starts with links to households."""
        with tempfile.TemporaryDirectory(dir=self.folder) as name:
            for file in self.households(rows).iterdir() if rows else ():
                Path(name, file.name).symlink_to(file)
            yield Path(name)

    def _origin(self) -> str:
        """Changes with the generator and its tables, so that stale households are never used."""
        files = sorted(Path(bloomlink.synth.__file__).parent.glob("*.py"))
        files += sorted(self.names.glob("*.csv")) if self.names else []
        return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:8]


def parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with the options that `opened` reads."""
    options = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    options.add_argument("--work", type=Path, help="keep generated data here between runs")
    options.add_argument("--names", type=Path, help="frequency tables, as for `bloomlink synth`")
    options.add_argument("--scale", type=float, default=1, help="a multiple of the full sizes")
    options.add_argument("--repeats", type=int, default=1, help="of a linkage; the median counts")
    return options


@contextmanager
def opened(chosen: argparse.Namespace) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = (chosen.work or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        names = chosen.names and chosen.names.resolve()
        yield Workspace(folder, names, chosen.scale, chosen.repeats)

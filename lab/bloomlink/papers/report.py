"""What a paper's experiments give: tables and plots, written to a folder."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime import progress
from bloomlink_common.runtime.outputs import Output, written

Result = TypeVar("Result")
_COLUMNS = 3
_REPORT = Output("a paper's report", rb"# The \w+ paper's experiments at scale")
_OTHER_PLOT = Output("a plot")
"""One with a name like ours, which the earlier report does not show."""


@dataclass(frozen=True)
class Table:
    title: str
    rows: Sequence[Mapping[str, object]]

    def __str__(self) -> str:
        header = list(self.rows[0])
        lines = [header, ["---"] * len(header), *(map(str, row.values()) for row in self.rows)]
        return f"## {self.title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


@dataclass(frozen=True)
class Panel:
    title: str
    across: str
    up: str
    lines: Mapping[str, tuple[ArrayLike, ArrayLike]]
    doubling: bool = False
    """Whether the steps across are doublings, each with a marker."""


@dataclass(frozen=True)
class Plot:
    name: str
    panels: Sequence[Panel]

    def __str__(self) -> str:
        return f"![{self.name}]({self.name}.png)"

    def draw(self, file: BinaryIO) -> None:
        from matplotlib.figure import Figure

        rows, columns = -(-len(self.panels) // _COLUMNS), min(len(self.panels), _COLUMNS)
        figure = Figure((3.6 * columns, 2.9 * rows), dpi=80, layout="constrained")
        for number, panel in enumerate(self.panels, 1):
            axes = figure.add_subplot(rows, columns, number)
            for label, (x, y) in panel.lines.items():
                axes.plot(x, y, label=label, marker="." if panel.doubling else None)
            if panel.doubling:
                axes.set_xscale("log", base=2)
                axes.set_xticks(np.asarray(x))
                axes.xaxis.set_major_formatter("{x:g}")
            axes.set(title=panel.title, xlabel=panel.across, ylabel=panel.up)
            axes.grid(alpha=0.3)
            if number % _COLUMNS == 1:  # the panels of a row have the same lines
                axes.legend(fontsize="small")
        figure.savefig(file, format="png", metadata={"Software": None})


Part = Table | Plot
Experiments = Mapping[str, Callable[[], Sequence[Part]]]


def write_report(
    paper: str, scale: float, experiments: Experiments, out: Path, *, force: bool = False
) -> str:
    """Run the experiments, write report.md and its plots, and return the tables."""
    if not find_spec("matplotlib"):
        raise BloomlinkError("The plots need Matplotlib. Run: pip install matplotlib")
    _REPORT.check(out / "report.md", force=force)
    shown = b"".join(path.read_bytes() for path in out.glob("report.md"))
    plots = out.glob(f"{paper.lower()}-*.png")
    _OTHER_PLOT.check(*(path for path in plots if path.name.encode() not in shown), force=force)
    title = f"The {paper} paper's experiments at scale {scale:g}"
    with ExitStack() as files:
        report = files.enter_context(written(out / "report.md"))
        parts: list[Part] = []
        for name, experiment in experiments.items():
            with progress.bar(name):
                parts += experiment()
        for part in parts:
            if isinstance(part, Plot):
                part.draw(files.enter_context(written(out / f"{part.name}.png")))
        report.write(("\n\n".join([f"# {title}", *map(str, parts)]) + "\n").encode())
    tables = [str(part) for part in parts if isinstance(part, Table)]
    return "\n\n".join([*tables, f"Wrote report.md and its plots to {out}."])


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """The result, and the CPU seconds that it took."""
    start = time.process_time()
    return work(), time.process_time() - start


def scaled(rows: int, scale: float) -> int:
    return max(round(rows * scale), 40)

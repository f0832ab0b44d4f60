"""The geometry of the report's charts, in percents of a plot from its top left corner."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from bloomlink_linker.options import LEAST_PROBABILITY
from bloomlink_linker.summary import Curves, Summary
from bloomlink_linker.summary.tally import LANDMARKS


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: dict[float, str]
    log_odds: bool = False

    def place(self, value: float) -> float:
        """From 0 at the low end to 100 at the high end."""
        low, high = self.low, self.high
        if self.log_odds:
            low, value, high = map(_log_odds, (low, min(max(value, low), high), high))
        return round(100 * (value - low) / (high - low), 2)


@dataclass(frozen=True)
class Bar:
    left: float
    width: float
    height: float
    style: str
    label: str


@dataclass(frozen=True)
class Line:
    points: str
    style: str


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    bars: list[Bar] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)


def score_chart(summary: Summary) -> Chart | None:
    """A histogram of the scores. Its counts are logarithmic, so that the few near the cut show."""
    scores = summary.run.observed.scores
    most = max((count or 0 for count in scores.counts), default=0)
    if not most:
        return None
    top = math.floor(math.log10(most)) + 1
    x = _shares(scores.low)
    y = Axis(0.5, top, {power: _power_of_ten(power) for power in range(1, top + 1)})
    width = (1 - scores.low) / len(scores.counts)
    bars = []
    for index, count in enumerate(scores.counts):
        start = scores.low + index * width
        if count:
            style = "above" if start + width / 2 >= summary.threshold else "below"
            label = f"{start:.3g} to {start + width:.3g}: {count:,} pairs"
            height = y.place(math.log10(count))
            bars.append(Bar(x.place(start), x.place(x.low + width), height, style, label))
    return Chart(x, y, bars=bars)


def cut_chart(summary: Summary) -> Chart | None:
    shown: dict[str, Curves] = {"estimated": summary.estimated}
    if summary.truth:
        shown["true"] = summary.truth.curves
    if not summary.estimated.threshold:
        return None
    x = _shares(summary.run.floor)
    if summary.run.unit == "probability":
        x = Axis(LEAST_PROBABILITY, LANDMARKS[-1], {at: f"{at:g}" for at in LANDMARKS}, True)
    y = _shares(min(min(*curves.precision, *curves.recall) for curves in shown.values()))
    lines = [
        Line(_points(x, y, curves.threshold, values), f"{source} {measure}")
        for source, curves in shown.items()
        for measure, values in (("precision", curves.precision), ("recall", curves.recall))
    ]
    return Chart(x, y, lines=lines)


def _shares(least: float) -> Axis:
    """The shortest axis up to 1 that holds `least`, with round ticks."""
    step = next(step for step in (0.01, 0.02, 0.05, 0.1, 0.2) if 1 - least <= 5 * step + 1e-9)
    steps = max(2, math.ceil((1 - least) / step - 1e-9))
    ticks = [round(1 - index * step, 2) for index in range(steps + 1)]
    return Axis(ticks[-1], 1, {tick: f"{tick:g}" for tick in ticks})


def _log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))


def _points(x: Axis, y: Axis, across: Sequence[float], up: Sequence[float]) -> str:
    return " ".join(f"{x.place(a):g},{100 - y.place(b):g}" for a, b in zip(across, up, strict=True))


def _power_of_ten(power: int) -> str:
    return f"{10 ** (power % 3)}{('', 'k', 'M', 'G')[power // 3]}"

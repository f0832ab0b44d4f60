"""One cluster's dendrogram as an SVG picture. It shows parties and row IDs, and no values."""

import math
import re
import unicodedata
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import polars as pl

from bloomlink_common import limits
from bloomlink_common.arrays import Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.linkage.cluster_files import Clustered

_LINE, _TOP, _SPAN, _MARGIN, _LETTER = 24, 76, 420, 30, 7.3
_STEM = 24
"""Between a row's label and the start of the axis, so that even a sure merge has two branches."""
_SUREST = 0.9999
"""Where the axis of probabilities starts."""
_NAMES = {"probability": "match probability", "dice": "Dice", "distance": "distance"}


@dataclass(frozen=True)
class _Branch:
    score: float | None
    """Of the merge, in the run's unit. A row has none."""
    rows: list[int]
    """From top to bottom."""
    parts: tuple["_Branch", ...] = ()


@dataclass(frozen=True)
class _Axis:
    """From the closest merge possible to the threshold."""

    unit: str
    threshold: float

    def share(self, score: float) -> float:
        return self._length(score) / (self._length(self.threshold) or 1)

    def ticks(self) -> list[float]:
        """Round scores that leave room for the threshold's label, and the threshold."""
        if self.unit == "probability":
            scores = [_SUREST, 0.999, 0.99, 0.9, 0.5]
        else:
            scores = np.linspace(self.unit == "dice", self.threshold, 6).tolist()
        if not self._length(self.threshold):
            scores = []
        return [*(score for score in scores if self.share(score) < 0.9), self.threshold]

    def _length(self, score: float) -> float:
        if self.unit == "probability":  # logarithmic in the doubt, since most merges are near 1
            return math.log((1 - min(score, _SUREST)) / (1 - _SUREST))
        return 1 - score if self.unit == "dice" else score


def picture(result: Clustered, cluster: int) -> bytes:
    rows = np.flatnonzero(result.labels == cluster)
    if not len(rows):
        raise BloomlinkError(
            f"There is no cluster {cluster}. Take a cluster_id from a party's file."
        )
    if len(rows) > limits.MAX_PICTURE_ROWS:
        raise BloomlinkError(
            f"Cluster {cluster} has {len(rows):,} rows, and a picture shows at most "
            f"{limits.MAX_PICTURE_ROWS}. Split it with `bloomlink recut` and a stricter threshold."
        )
    axis = _Axis(result.linkage.run.unit, result.linkage.threshold)
    branches = _branches(result, rows)
    labels = _labels(result, branches[-1].rows)
    return _drawn(f"Cluster {cluster}: merges by {_NAMES[axis.unit]}", branches, labels, axis)


def _branches(result: Clustered, rows: Integers) -> list[_Branch]:
    """The leaves and then each merge, the root last."""
    tree = result.linkage.hierarchy()
    branches = [_Branch(None, [row]) for row in rows.tolist()]
    top = {branch.rows[0]: branch for branch in branches}
    for merge in np.flatnonzero(np.isin(tree.left, rows) & np.isin(tree.right, rows)):
        one, other = top[tree.left[merge]], top[tree.right[merge]]
        score = abs(float(tree.height[merge]))  # a distance is stored negated
        branches.append(_Branch(score, one.rows + other.rows, (one, other)))
        top |= dict.fromkeys(branches[-1].rows, branches[-1])
    return branches


def _labels(result: Clustered, rows: list[int]) -> list[str]:
    names = pl.concat(f"{party}: " + ids for party, ids in result.ids.items()).gather(rows)
    # XML has no way to write control characters.
    return [re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", name) for name in names]


def _width(label: str) -> float:
    return _LETTER * sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in label)


def _drawn(title: str, branches: list[_Branch], labels: list[str], axis: _Axis) -> bytes:
    left = _MARGIN + max(map(_width, labels))
    width, height = left + _STEM + _SPAN + 2 * _MARGIN, _TOP + _LINE * len(labels)
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", width=f"{width:g}", height=f"{height}")
    svg.set("style", "font: 12px monospace; background: white")

    def x(score: float | None) -> float:
        return left if score is None else left + _STEM + _SPAN * axis.share(score)

    def y(branch: _Branch) -> float:
        return (down[branch.rows[0]] + down[branch.rows[-1]]) / 2

    def text(words: str, across: float, down: float, anchor: str) -> None:
        place = {"x": f"{across:g}", "y": f"{down:g}", "text-anchor": anchor}
        SubElement(svg, "text", place).text = words

    def line(path: str, colour: str) -> None:
        SubElement(svg, "path", d=path, stroke=colour, fill="none")

    text(title, left, 18, "start")
    for tick in axis.ticks():
        text(f"{tick:.4g}", x(tick), _TOP - 24, "middle")
        line(f"M{x(tick):g} {_TOP - 18}V{height}", "#c0392b" if tick == axis.threshold else "#ddd")
    text("threshold", x(axis.threshold), _TOP - 38, "middle")
    down = {row: _TOP + _LINE * place for place, row in enumerate(branches[-1].rows)}
    for label, place in zip(labels, down.values(), strict=True):
        text(label, left - 6, place + 4, "end")
    tied: set[int] = set()  # merges drawn on their parent's line, which its label stands for
    for branch in reversed(branches[len(labels) :]):
        (x1, y1), (x2, y2) = ((x(part.score), y(part)) for part in branch.parts)
        line(f"M{x1:g} {y1:g}H{x(branch.score):g}V{y2:g}H{x2:g}", "#1f4e79")
        tied |= {id(part) for part in branch.parts if x(branch.score) - x(part.score) < 1}
        if id(branch) not in tied:
            SubElement(svg, "circle", cx=f"{x(branch.score):g}", cy=f"{y(branch):g}", r="3")
            text(f"{branch.score:.4g}", x(branch.score) + 5, y(branch) - 3, "start")
    drawn: bytes = tostring(svg, "utf-8")
    return drawn

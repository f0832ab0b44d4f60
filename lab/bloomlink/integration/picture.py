"""One cluster's dendrogram as an SVG picture. It shows parties and row IDs, and no values."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import polars as pl

from bloomlink_common import limits
from bloomlink_common.arrays import Integers
from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.linkage.cluster_files import Clustered

_LINE, _TOP, _SPAN, _MARGIN, _LETTER = 20, 70, 420, 30, 7.3
_LONGEST_LABEL = 48


@dataclass(frozen=True)
class _Branch:
    distance: float
    rows: list[int]
    """From top to bottom."""
    parts: tuple["_Branch", ...] = ()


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
    unit, cut = result.linkage.run.unit, result.linkage.threshold
    axis, cut = (unit, cut) if unit == "distance" else (f"1 − {unit}", 1 - cut)
    branches = _branches(result, rows)
    labels = _labels(result, branches[-1].rows)
    return _drawn(f"Cluster {cluster}: {axis}", branches, labels, cut)


def _branches(result: Clustered, rows: Integers) -> list[_Branch]:
    """The leaves and then each merge, the root last."""
    tree = result.linkage.hierarchy()
    branches = [_Branch(0, [row]) for row in rows.tolist()]
    top = {branch.rows[0]: branch for branch in branches}
    for merge in np.flatnonzero(np.isin(tree.left, rows) & np.isin(tree.right, rows)):
        one, other = top[tree.left[merge]], top[tree.right[merge]]
        distance = (result.linkage.run.unit != "distance") - float(tree.height[merge])
        branches.append(_Branch(distance, one.rows + other.rows, (one, other)))
        top |= dict.fromkeys(branches[-1].rows, branches[-1])
    return branches


def _labels(result: Clustered, rows: list[int]) -> list[str]:
    names = pl.concat(f"{party}: " + ids for party, ids in result.ids.items()).gather(rows)
    # XML has no way to write control characters.
    return [re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", name[:_LONGEST_LABEL]) for name in names]


def _drawn(title: str, branches: list[_Branch], labels: list[str], cut: float) -> bytes:
    left = _MARGIN + _LETTER * max(map(len, labels))
    width, height = left + _SPAN + 2 * _MARGIN, _TOP + _LINE * len(labels)
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", width=f"{width:g}", height=f"{height}")
    svg.set("style", "font: 12px monospace; background: white")

    def x(distance: float) -> float:
        return left + _SPAN * distance / (cut or 1)

    def text(words: str, across: float, down: float, anchor: str) -> None:
        place = {"x": f"{across:g}", "y": f"{down:g}", "text-anchor": anchor}
        SubElement(svg, "text", place).text = words

    def line(path: str, colour: str) -> None:
        SubElement(svg, "path", d=path, stroke=colour, fill="none")

    text(title, left, 18, "start")
    for tick in np.linspace(0, cut, 6) if cut else [0.0]:
        text(f"{tick:.3g}", x(tick), _TOP - 24, "middle")
        line(f"M{x(tick):g} {_TOP - 18}V{height}", "#c0392b" if tick == cut else "#ddd")
    text("threshold", x(cut), _TOP - 38, "middle")
    down = {row: _TOP + _LINE * place for place, row in enumerate(branches[-1].rows)}
    for label, y in zip(labels, down.values(), strict=True):
        text(label, left - 6, y + 4, "end")
    for branch in branches[len(labels) :]:
        (x1, y1), (x2, y2) = (
            (x(part.distance), (down[part.rows[0]] + down[part.rows[-1]]) / 2)
            for part in branch.parts
        )
        line(f"M{x1:g} {y1:g}H{x(branch.distance):g}V{y2:g}H{x2:g}", "#1f4e79")
    drawn: bytes = tostring(svg, "utf-8")
    return drawn

"""The experiments of Orrico and others. Sizes are the paper's times `scale`."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from statistics import fmean

import numpy as np
import polars as pl

from bloomlink.evaluation import pairwise
from bloomlink.papers.orrico_data import Files, files
from bloomlink.papers.orrico_linking import Ranked, encoded, indexing, ranked
from bloomlink.papers.report import Experiments, Panel, Part, Plot, Table, scaled
from bloomlink.rehearsal.protocol import rehearse
from bloomlink_common.study.vocabulary import Hashing, Scheme
from bloomlink_linker.options import Options, Search
from bloomlink_owner.drafting import Choices

_USUAL = Choices(Scheme.CLK, Hashing.DOUBLE, bits=800, hashes=2)
_SCHEMES = {
    "ABF": replace(_USUAL, scheme=Scheme.ABF),
    "CLK": _USUAL,
    "RLB30": replace(_USUAL, scheme=Scheme.RLB, sample=0.3),
}
_ALL_SCHEMES = _SCHEMES | {
    f"RLB{share}": replace(_SCHEMES["RLB30"], sample=share / 100) for share in (40, 50)
}
_HASHINGS = (Hashing.DOUBLE, Hashing.TRIPLE, Hashing.ENHANCED)
_SEARCHES = {"no tree": Search.EXACT, "tree": Search.TREE}
_LENGTHS = (100, 200, 400, 800, 1600, 3200)
_LEAVES = (1, 4, 16, 64, 256, 1024)


@dataclass(frozen=True)
class Orrico:
    scale: float
    names: Path | None

    def experiments(self) -> Experiments:
        return {
            "Schemes and hashing": self._encodings,
            "Shares of errors": self._errors,
            "Kinds of error": self._damage,
            "Sizes": self._sizes,
            "Filter lengths and leaf sizes": self._sweeps,
            "ROC curves": self._roc,
        }

    def _files(self, indexed: int, target: int, errors: float) -> Files:
        return files(scaled(indexed, self.scale), scaled(target, self.scale), errors, self.names)

    @cached_property
    def _usual(self) -> Files:
        return self._files(50_000, 10_000, 0.25)

    def _encodings(self) -> list[Part]:
        data = self._files(9_678, 686, 0.1)
        rows = []
        for (name, choices), hashing in product(_ALL_SCHEMES.items(), _HASHINGS):
            runs = [
                encoded(data, replace(choices, hashing=hashing, bits=bits, hashes=hashes))
                for bits, hashes in product(range(500, 2501, 500), (2, 3))
            ]
            row = {"Scheme": name, "Hashing": str(hashing)}
            for label, search in _SEARCHES.items():
                found = [ranked(data, run, search).confusion().pairwise for run in runs]
                row[label] = ", ".join(f"{fmean(own):.3f}" for own in zip(*found, strict=True))
            rows.append(row)
        title = f"{_sizes(data)}, 10% errors: mean precision, recall and F of 10 encodings"
        return [Table(title, rows)]

    def _errors(self) -> list[Part]:
        rows, defaults = [], []
        for errors in (0.1, 0.25, 0.5):
            data = self._files(50_000, 10_000, errors)
            for name, choices in _SCHEMES.items():
                rows.append({"Errors": f"{errors:.0%}", "Scheme": name} | _measures(data, choices))
            defaults.append({"Errors": f"{errors:.0%}"} | _by_default(data))
        return [
            Table(f"{_sizes(data)}: {_MEASURES}", rows),
            Table("The same files under `bloomlink link` with no options", defaults),
        ]

    def _damage(self) -> list[Part]:
        data = self._files(50_000, 10_000, 0.5)
        kept = {name: indexing(data, encoded(data, each))[1] for name, each in _SCHEMES.items()}
        errors = data.damage.gather(data.partner[data.partner >= 0])
        shares = pl.DataFrame(kept | {"Error": errors}).group_by("Error").mean().sort("Error")
        rows = shares.with_columns(pl.col(pl.Float64).round(2)).to_dicts()
        return [Table("The tree's pairs completeness for each kind of error", rows)]

    def _sizes(self) -> list[Part]:
        sizes = ((20_000, 10_000), (30_000, 20_000), (50_000, 30_000), (100_000, 30_000))
        sets = (self._files(indexed, target, 0.25) for indexed, target in sizes)
        rows = [{"Rows": _sizes(data)} | _measures(data, _USUAL) for data in sets]
        return [Table(f"CLK, 25% errors: {_MEASURES}", rows)]

    def _sweeps(self) -> list[Part]:
        data = self._usual
        by_length: dict[str, list[Ranked]] = {}
        for (name, choices), bits in product(_SCHEMES.items(), _LENGTHS):
            records = encoded(data, replace(choices, bits=bits))
            for label, search in _SEARCHES.items():
                by_length.setdefault(f"{name}, {label}", []).append(ranked(data, records, search))
        records = encoded(data, _USUAL)
        by_leaf = {"CLK, tree": [ranked(data, records, Search.TREE, size) for size in _LEAVES]}
        panels = _panels("bits", _LENGTHS, by_length) + _panels("leaf size", _LEAVES, by_leaf)
        return [Plot("orrico-sweeps", panels)]

    def _roc(self) -> list[Part]:
        panels = []
        for name, choices in _SCHEMES.items():
            records = encoded(self._usual, choices)
            lines = {k: ranked(self._usual, records, s).roc() for k, s in _SEARCHES.items()}
            panels.append(Panel(name, "false positive rate", "true positive rate", lines))
        return [Plot("orrico-roc", panels)]


_MEASURES = "the tree's PC, PQ and RR, and each search's precision, F and CPU seconds"


def _measures(data: Files, choices: Choices) -> dict[str, str]:
    records = encoded(data, choices)
    tree, _ = indexing(data, records)
    row = {
        "PC": f"{tree.pairs_completeness:.3f}",
        "PQ": f"{tree.pairs_quality:.4f}",
        "RR": f"{tree.reduction_ratio:.4f}",
    }
    for label, search in (_SEARCHES | {"forest": Search.FOREST}).items():
        found = ranked(data, records, search)
        precision, _, f1 = found.confusion().pairwise
        row[label] = f"{precision:.3f}, {f1:.3f}, {found.seconds:.2f}"
    return row


def _by_default(data: Files) -> dict[str, str]:
    tables = {"indexed": data.indexed, "target": data.target}
    labels = rehearse(tables, options=Options(threads=1)).linkage.labels
    entities = np.arange(len(labels))
    np.copyto(entities[data.indexed.rows :], data.partner, where=data.partner >= 0)
    scores = zip(("Precision", "Recall", "F"), pairwise(labels, entities), strict=True)
    return {name: f"{score:.3f}" for name, score in scores}


def _panels(across: str, steps: tuple[int, ...], runs: dict[str, list[Ranked]]) -> list[Panel]:
    def measured(found: Ranked) -> tuple[float, float, float]:
        precision, recall, _ = found.confusion().pairwise
        return precision, recall, found.seconds

    return [
        Panel(
            f"{measure.capitalize()} by {across}",
            across,
            unit,
            {name: (steps, [measured(run)[column] for run in own]) for name, own in runs.items()},
            doubling=True,
        )
        for column, (measure, unit) in enumerate(
            [("precision", "share"), ("recall", "share"), ("search time", "CPU seconds")]
        )
    ]


def _sizes(data: Files) -> str:
    return f"{data.indexed.rows:,} × {data.target.rows:,}"

"""The experiments of Mi, Rajasekaran and Aseltine (2012). Sizes are the paper's times `scale`."""

from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from bloomlink.evaluation import ClusterTypes, cluster_types
from bloomlink.integration import threshold_training
from bloomlink.integration.attributes import pooled
from bloomlink.integration.pipeline import integrated
from bloomlink.integration.settings import Algorithm, Combination, Settings
from bloomlink.papers import mi_data, mi_peer
from bloomlink.papers.mi_data import Labelled
from bloomlink.papers.report import Experiments, Panel, Part, Plot, Table, scaled, timed

_ALGORITHMS = {
    "BIA": (Algorithm.BIA, False),
    "PCD": (Algorithm.PCD, False),
    "IDS": (Algorithm.IDS, False),
    "IDS(FCED)": (Algorithm.IDS, True),
    "TPA": (Algorithm.TPA, False),
    "TPA(FCED)": (Algorithm.TPA, True),
}
_THRESHOLDS = {"constant": False, "proportional": True}
_SIMULATED = (Combination.RDED, Combination.NDED, Combination.PDED)
_REAL = (Combination.EDNAME, Combination.EDALL, Combination.PDNAME, Combination.PDED)


@dataclass(frozen=True)
class Mi:
    scale: float
    names: Path | None
    peer: Path | None
    """A Python that has recordlinkage."""

    def experiments(self) -> Experiments:
        if self.peer:
            mi_peer.check_peer(self.peer)
        return {
            "Tables 1 and 2": self._algorithms,
            "Table 3": self._cross_validation,
            "Tables 4 and 5": self._health_records,
            "Table 6": self._two_files,
            "Figure 1": self._curves,
        }

    def _simulated(self, rows: int) -> Labelled:
        return mi_data.simulated(scaled(rows, self.scale), self.names, seed=rows)

    def _algorithms(self) -> list[Part]:
        sets = [self._simulated(rows) for rows in (1_000, 5_000, 10_000)]
        _tried(sets[0], _settings(Combination.NDED, threshold=1), "BIA")  # loads the kernels
        tables: list[Part] = []
        for number, (kind, proportional) in enumerate(_THRESHOLDS.items(), 1):
            rows = []
            for distance in _SIMULATED:
                settings = _settings(distance, proportional)
                threshold = threshold_training.best_of(_curve(sets[0], settings)).threshold
                for algorithm in _ALGORITHMS:
                    row = {"Distance": distance, "t": f"{threshold:g}", "Algorithm": algorithm}
                    for data in sets:
                        found = _tried(data, replace(settings, threshold=threshold), algorithm)
                        row[f"{len(data.entities):,} rows"] = _cell(*found)
                    rows.append(row)
            tables.append(Table(f"Table {number}: {kind} threshold ({_CELL})", rows))
        return tables

    def _cross_validation(self) -> list[Part]:
        data = self._simulated(10_000)
        rows = []
        for kind, proportional in _THRESHOLDS.items():
            settings = _settings(Combination.RDED, proportional)
            folds = threshold_training.train(data.sources, data.entities, settings).folds
            cells = (f"{fold.result.accuracy:.1%} at {fold.threshold:g}" for fold in folds)
            rows.append({"Threshold": kind} | {f"Fold {n}": c for n, c in enumerate(cells, 1)})
        return [Table("Table 3: accuracy of RDED in five-fold cross-validation", rows)]

    def _health_records(self) -> list[Part]:
        data = mi_data.health_records(scaled(mi_data.REAL_ROWS, self.scale), self.names)
        rows = []
        for (kind, proportional), distance in product(_THRESHOLDS.items(), _REAL):
            threshold = 0 if distance is Combination.PDNAME else 0.1 if proportional else 1
            settings = _settings(distance, proportional, threshold)
            plain = _tried(data, settings, "TPA")[1]
            types, bounded = _tried(data, settings, "TPA(FCED)")
            seconds = f"{plain:.1f} / {bounded:.1f}"
            rows.append(_row(f"{distance}, {kind} {threshold:g}", types, seconds))
        types, learning = _tried(data, Settings(threads=1))
        exact = pooled(data.sources.cleaned, data.sources.kinds).record
        rows.append(_row("No options", types, f"{learning:.1f}"))
        rows.append(_row("Exact matching", cluster_types(exact, data.entities), ""))
        title = f"Tables 4 and 5: {len(data.entities):,} rows of {types.entities:,} people"
        return [Table(title, rows)]

    def _two_files(self) -> list[Part]:
        sizes = [scaled(rows, self.scale) for rows in (1_000, 2_000, 3_000)]
        rows: dict[str, dict[str, str]] = {}
        for size in sizes:
            data = mi_data.two_files(size, self.names)
            for method, found in self._rivals(data).items():
                rows.setdefault(method, {"Method": method})[f"{size:,} each"] = _cell(*found)
        absent = "" if self.peer else "; pass --recordlinkage to compare with it"
        return [Table(f"Table 6: two files ({_CELL}){absent}", list(rows.values()))]

    def _rivals(self, data: Labelled) -> dict[str, tuple[ClusterTypes, float]]:
        distances = (Combination.EDNAME, Combination.EDALL, Combination.NDED)
        found = {
            f"{algorithm} + {distance}": _tried(data, _settings(distance, threshold=1), algorithm)
            for algorithm, distance in product(("IDS(FCED)", "TPA(FCED)"), distances)
        }
        found["No options"] = _tried(data, Settings(threads=1))
        if self.peer:
            for index in ("full", "blocked"):
                labels, seconds = mi_peer.peer_clusters(self.peer, data, index)
                found[f"recordlinkage, {index}"] = cluster_types(labels, data.entities), seconds
        return found

    def _curves(self) -> list[Part]:
        data = self._simulated(5_000)
        panels = []
        distances = (Combination.EDNAME, Combination.RDED, Combination.NDED)
        for (kind, proportional), distance in product(_THRESHOLDS.items(), distances):
            trials = _curve(data, _settings(distance, proportional))
            trials = [trial for trial in trials if trial.threshold <= (0.6 if proportional else 20)]
            thresholds = [trial.threshold for trial in trials]
            lines = {
                measure: (thresholds, [getattr(trial.result, measure) for trial in trials])
                for measure in ("accuracy", "completeness")
            }
            panels.append(Panel(distance, f"{kind} threshold", "share", lines))
        return [Plot("mi-thresholds", panels)]


def _settings(
    distance: Combination, proportional: bool = False, threshold: float | None = None
) -> Settings:
    return Settings(distance, proportional=proportional, threshold=threshold, threads=1)


def _curve(data: Labelled, settings: Settings) -> list[threshold_training.Trial]:
    tree = threshold_training.whole_dendrogram(data.sources, settings)
    return threshold_training.threshold_curve(tree, data.entities, settings.proportional)


def _tried(
    data: Labelled, settings: Settings, name: str | None = None
) -> tuple[ClusterTypes, float]:
    """The clusters' types under the named algorithm, and the CPU seconds without reading."""
    algorithm, fced = _ALGORITHMS[name] if name else (None, None)
    sources, settings = data.sources, replace(settings, algorithm=algorithm, fced=fced)
    result, seconds = timed(lambda: integrated(sources, settings))
    return cluster_types(result.labels, data.entities), seconds


_CELL = "completeness, accuracy, CPU seconds"


def _cell(types: ClusterTypes, seconds: float) -> str:
    return f"{types.completeness:.1%}, {types.accuracy:.1%}, {seconds:.2f}"


def _row(method: str, types: ClusterTypes, seconds: str) -> dict[str, str]:
    return {
        "Method": method,
        "Accuracy": f"{types.accuracy:.1%}",
        "Completeness": f"{types.completeness:.1%}",
        "Types II, III, IV": ", ".join(f"{share:.1%}" for share in types.shares[1:]),
        "CPU seconds (TPA / with FCED)": seconds,
    }

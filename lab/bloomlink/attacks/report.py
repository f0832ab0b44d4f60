"""What the attacks found, as figures and in words."""

import json
from dataclasses import asdict, dataclass

from bloomlink.attacks.exposure import Exposure, GroupExposure
from bloomlink.attacks.owner_probes import ProbeResult
from bloomlink_common.study.vocabulary import Scheme

_SEGMENTS_SHOWN = 5
_SMALL_REGISTER = 1_000


@dataclass(frozen=True)
class Audit:
    """Aggregates only: it names no person and holds no value."""

    scheme: Scheme
    rows: int
    register: int
    known: int
    others: int
    """People with a record who are not known."""
    relatives: int
    """Those of the others who share a household with a known person."""
    targets: int
    """Those of the others who got the steps that compare a row with the whole register."""
    exposures: dict[str, Exposure]
    """For each of the linker's attacks that ran."""
    together: Exposure | None
    """Those attacks pooled: for each person, the surest guess of any of them."""
    everyone: GroupExposure
    groups: dict[str, GroupExposure]
    """For each group that the truth marks."""
    sharing: dict[str, float]
    """For each filter and key, the share of the others who have it equal to a known record's."""
    probes: dict[str, ProbeResult]
    """For each of a curious owner's probes."""
    assumptions: tuple[str, ...]

    @property
    def worst(self) -> float:
        """The largest share of the others that any one of the linker's attacks re-identified."""
        return max((exposure.others for exposure in self.exposures.values()), default=0.0)

    def as_json(self) -> str:
        return json.dumps({"format": 1, **asdict(self)}, indent=1)

    def in_words(self) -> str:
        parts = [
            [f"Scheme {self.scheme}, {self.rows:,} rows."],
            self._linker_lines(),
            self._group_lines(),
            self._segment_lines(),
            self._owner_lines(),
            self._caveats(),
        ]
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def _linker_lines(self) -> list[str]:
        if not self.together:
            return []
        lines = [
            f"The linker has a register of {self.register:,} people and knows "
            f"{self.known:,} records.",
            f"Of the {self.others:,} other people, {self.relatives:,} are relatives of the known.",
            f"{'':<10}{'Re-identified':^33}{'Name or birth':>16}",
            f"{'Attack':<10}{'all':>11}{'relatives':>11}{'strangers':>11}{'date alone':>16}",
        ]
        for name, found in (self.exposures | {"together": self.together}).items():
            shares = (found.others, found.relatives, found.strangers)
            cells = "".join(f"{_percent(share):>11}" for share in shares)
            lines.append(f"{name:<10}{cells}{_percent(found.partly):>16}")
        return lines

    def _group_lines(self) -> list[str]:
        return [f"{'Group':<14}{'people':>11}{'re-identified':>16}{'share a key':>14}"] + [
            f"{name:<14}{own.people:>11,}{_percent(own.re_identified):>16}"
            f"{_percent(own.share_a_key):>14}"
            for name, own in [("everyone", self.everyone), *self.groups.items()]
        ]

    def _segment_lines(self) -> list[str]:
        shared = sorted((-share, name) for name, share in self.sharing.items() if share)
        if not shared or not self.together:
            return []
        return ["Other people who have a segment equal to a known record's:"] + [
            f"{_percent(-share):>9}  {name}" for share, name in shared[:_SEGMENTS_SHOWN]
        ]

    def _owner_lines(self) -> list[str]:
        if not self.probes:
            return []
        people = next(iter(self.probes.values())).people
        return [
            f"The first owner adds two rows for each of {people:,} people whom another party "
            f"holds, and of {people:,} whom none holds.",
            f"{'Probe':<10}{'joined if held':>16}{'if not':>11}",
        ] + [
            f"{name:<10}{_percent(own.held):>16}{_percent(own.not_held):>11}  "
            + ("leaks" if own.leaks else "no better than chance")
            for name, own in self.probes.items()
        ]

    def _caveats(self) -> list[str]:
        lines = list(self.assumptions)
        if self.together and self.register < _SMALL_REGISTER:
            lines.append(f"In so small a register, a blind guess scores {1 / self.register:.2%}.")
        if self.together and self.targets < self.others:
            lines.append(f"The slowest steps ran on a sample of {self.targets:,} people.")
        return [*lines, "A better attack may find more: these are lower bounds."]


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"

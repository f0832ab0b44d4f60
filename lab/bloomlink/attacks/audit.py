"""Running the attacks on a study, and saying what they found."""

import functools
import json
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass

from bloomlink.attacks.frequency import frequency_alignment
from bloomlink.attacks.graphs import graph_matching
from bloomlink.attacks.profiles import similarity_profiles
from bloomlink.attacks.staging import Scenario, stage
from bloomlink.attacks.tally import Exposure
from bloomlink.attacks.tokens import token_learning
from bloomlink.attacks.view import Guesses, View
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime import progress
from bloomlink_common.study.schema import Study
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_owner.reading import Table

ATTACKS: dict[str, Callable[[View], Guesses]] = {
    "frequency": frequency_alignment,
    "profiles": similarity_profiles,
    "graph": graph_matching,
    "tokens": token_learning,
}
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
    together: Exposure
    """For each person, the surest guess of any of the attacks."""
    sharing: dict[str, float]
    """For each filter and key, the share of the others who have it equal to a known record's."""
    assumptions: tuple[str, ...]

    @property
    def worst(self) -> float:
        """The largest share of the others that any attack re-identified."""
        return max(exposure.others for exposure in self.exposures.values())

    def as_json(self) -> str:
        return json.dumps({"format": 1, **asdict(self)}, indent=1)

    def in_words(self) -> str:
        lines = [
            f"Scheme {self.scheme}, {self.rows:,} rows. The linker has a register of "
            f"{self.register:,} people and knows {self.known:,} records.",
            f"Of the {self.others:,} other people, {self.relatives:,} are relatives of the known.",
            "",
            f"{'':<10}{'Re-identified':^33}{'Name or birth':>16}",
            f"{'Attack':<10}{'all':>11}{'relatives':>11}{'strangers':>11}{'date alone':>16}",
        ]
        for name, found in (self.exposures | {"together": self.together}).items():
            shares = (found.others, found.relatives, found.strangers)
            cells = "".join(f"{_percent(share):>11}" for share in shares)
            lines.append(f"{name:<10}{cells}{_percent(found.partly):>16}")
        shared = sorted(((-share, name) for name, share in self.sharing.items() if share))
        if shared:
            lines += ["", "Other people who have a segment equal to a known record's:"]
            lines += [f"{_percent(-share):>9}  {name}" for share, name in shared[:_SEGMENTS_SHOWN]]
        lines += ["", *self.assumptions]
        if self.register < _SMALL_REGISTER:
            lines.append(f"In so small a register, a blind guess scores {1 / self.register:.2%}.")
        if self.targets < self.others:
            lines.append(f"The slowest steps ran on a sample of {self.targets:,} people.")
        return "\n".join([*lines, "A better attack may find more: these are lower bounds."])


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"


def attack(
    study: Study,
    tables: Mapping[str, Table],
    scenario: Scenario | None = None,
    attacks: Iterable[str] = ATTACKS,
) -> Audit:
    """Encode each party's table under a fresh secret, and attack the records without it."""
    chosen = list(dict.fromkeys(attacks))
    if not chosen or not set(chosen) <= ATTACKS.keys():
        raise BloomlinkError(f"Choose attacks from: {', '.join(ATTACKS)}.")
    with progress.bar("Encoding and linking"):
        staged = stage(study, tables, scenario or Scenario())
    view, answers, guesses = staged.view, staged.answers, {}
    for name in chosen:
        with progress.bar(f"Attack: {name}"):
            guesses[name] = ATTACKS[name](view)
    return Audit(
        study.scheme,
        len(view.words),
        view.people,
        len(view.known),
        int(answers.other.sum()),
        int(answers.relative.sum()),
        int((answers.weight > 0).sum()),
        {name: answers.exposure(own) for name, own in guesses.items()},
        answers.exposure(functools.reduce(operator.add, guesses.values())),
        answers.sharing(view),
        staged.assumptions,
    )

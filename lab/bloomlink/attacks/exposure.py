"""Counting the people whom an attack's guesses expose. This is where the truth comes in."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from bloomlink.attacks.equivalence_classes import Classes
from bloomlink.attacks.view import Guesses, Matches, View
from bloomlink_common.arrays import Flags, Floats, Integers
from bloomlink_common.study.segments import SegmentKind


@dataclass(frozen=True)
class Exposure:
    """Shares of the people who have a record and are not known to the attacker."""

    others: float
    """Re-identified, of all of them."""
    relatives: float | None
    """Re-identified, of those who share a household with a known person. None if none does."""
    strangers: float | None
    """Re-identified, of the rest."""
    partly: float
    """Not re-identified, but given the right name or birth date, of all of them."""


@dataclass(frozen=True)
class GroupExposure:
    people: int
    """Those who have a record."""
    re_identified: float | None
    """By the linker's attacks pooled, of those who are not known."""
    share_a_key: float | None
    """The share with a key that another person also has. None if the study has no keys."""


@dataclass(frozen=True)
class GroundTruth:
    """People are numbered as in the register; those that it lacks come after."""

    person: Integers
    """For each row."""
    other: Flags
    relative: Flags
    weight: Floats
    """For each person among the targets, how many people it stands for. Otherwise 0."""
    traits: list[Integers]
    """Each register row's name and its birth date, as numbers, and -1 where it has none."""
    groups: dict[str, Flags]
    """Which people belong to each group that the truth marks."""

    def exposure(self, guesses: Guesses) -> Exposure:
        found, partly = self._estimated_outcomes(guesses)
        return Exposure(
            _share(found, self.other) or 0.0,
            _share(found, self.relative),
            _share(found, self.other & ~self.relative),
            _share(partly, self.other) or 0.0,
        )

    def by_group(
        self, view: View, guesses: Guesses | None
    ) -> tuple[GroupExposure, dict[str, GroupExposure]]:
        """For everyone, and for each group."""
        found = self._estimated_outcomes(guesses)[0] if guesses else None
        keys = view.classes.of[:, len(view.filters) :]
        in_shared_class = (Classes(keys, self.person).people > 1)[keys] if keys.size else keys
        shares_key = np.zeros(len(self.other))
        shares_key[self.person[in_shared_class.any(axis=1)]] = 1

        def among(members: Flags) -> GroupExposure:
            return GroupExposure(
                int(members.sum()),
                None if found is None else _share(found, members & self.other),
                _share(shares_key, members) if keys.size else None,
            )

        everyone = np.bincount(self.person, minlength=len(self.other)) > 0
        return among(everyone), {name: among(members) for name, members in self.groups.items()}

    def sharing(self, view: View) -> dict[str, float]:
        """For each filter and key, the share of the others who share it with a known record."""
        shares = {}
        for segment, classes in zip(view.joinable, view.classes.of.T, strict=True):
            touched = np.zeros(len(self.other))
            touched[self.person[(classes >= 0) & np.isin(classes, classes[view.known.rows])]] = 1
            name = f"{'key' if segment.kind is SegmentKind.KEY else 'filter'} {segment.source + 1}"
            shares[f"{name}: {' + '.join(segment.features)}"] = _share(touched, self.other) or 0.0
        return shares

    def _estimated_outcomes(self, guesses: Guesses) -> Floats:
        """What sampling adds is measured on the targets, and the rest is counted on everyone."""
        scanned = self._outcomes(guesses.scanned)
        return scanned + self.weight * (self._outcomes(guesses.scanned + guesses.sampled) - scanned)

    def _outcomes(self, matches: Matches) -> Floats:
        """Shape (2, people): found, and partly found, by the surest guess among a person's rows."""
        table = pl.DataFrame(
            {"person": self.person[matches.rows], "guess": matches.people, "margin": matches.margin}
        )
        surest = table.group_by("person").agg(pl.col("guess").get(pl.col("margin").arg_max()))
        person, guess = surest["person"].to_numpy(), surest["guess"].to_numpy()
        outcomes = np.zeros((2, len(self.other)))
        outcomes[0, person[person == guess]] = 1
        for trait in self.traits:
            wrong = (person != guess) & (person < len(trait))
            own, guessed = trait[person[wrong]], trait[guess[wrong]]
            outcomes[1, person[wrong][(own == guessed) & (own >= 0)]] = 1
        return outcomes


def _share(outcome: Floats, among: Flags) -> float | None:
    return float(np.clip(outcome[among].mean(), 0, 1)) if among.any() else None

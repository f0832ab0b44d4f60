"""Running the attacks on a study."""

import functools
import operator
from collections.abc import Callable, Iterable, Mapping

from bloomlink.attacks.frequency import frequency_alignment
from bloomlink.attacks.graphs import graph_matching
from bloomlink.attacks.owner_probes import probe
from bloomlink.attacks.profiles import similarity_profiles
from bloomlink.attacks.report import Audit
from bloomlink.attacks.scenario import Experiment, Scenario, prepare
from bloomlink.attacks.tokens import token_learning
from bloomlink.attacks.view import Guesses, View
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime import progress
from bloomlink_common.study.schema import Study
from bloomlink_owner.reading import Table

ATTACKS: dict[str, Callable[[View], Guesses]] = {
    "frequency": frequency_alignment,
    "profiles": similarity_profiles,
    "graph": graph_matching,
    "tokens": token_learning,
}
"""The curious linker's."""
LINKER, OWNER = "linker", "owner"


def attack(
    study: Study,
    tables: Mapping[str, Table],
    scenario: Scenario | None = None,
    attacks: Iterable[str] = (LINKER, OWNER),
) -> Audit:
    """Encode each party's table under a fresh secret, and play a curious linker and owner.

    `attacks` names some of `ATTACKS`, "linker" for all of those, or "owner".
    """
    chosen, choices = set(attacks), [*ATTACKS, LINKER, OWNER]
    if not chosen or not chosen <= set(choices):
        raise BloomlinkError(f"Choose attacks from: {', '.join(choices)}.")
    with progress.bar("Encoding and linking"):
        experiment = prepare(study, tables, scenario or Scenario())
    view, truth = experiment.view, experiment.truth
    guesses, probes = {}, {}
    if names := [name for name in ATTACKS if chosen & {name, LINKER}]:
        views = experiment.views()
        for name in names:
            with progress.bar(f"Attack: {name}"):
                guesses[name] = _strongest(experiment, [ATTACKS[name](own) for own in views])
    if OWNER in chosen:
        with progress.bar(f"Attack: {OWNER}"):
            files, who = experiment.files, experiment.who
            probes = probe(study, files, who, experiment.protocol, experiment.random)
        if not probes and not guesses:
            raise BloomlinkError(
                "The owner's attack needs people whom the first file lacks and another holds. "
                "Give at least two parties' files."
            )
    pooled = functools.reduce(operator.add, guesses.values()) if guesses else None
    everyone, groups = truth.by_group(view, pooled)
    return Audit(
        scheme=study.scheme,
        rows=len(view.words),
        register=view.people,
        known=len(view.known),
        others=int(truth.other.sum()),
        relatives=int(truth.relative.sum()),
        targets=int((truth.weight > 0).sum()),
        exposures={name: truth.exposure(own) for name, own in guesses.items()},
        together=truth.exposure(pooled) if pooled else None,
        everyone=everyone,
        groups=groups,
        sharing=truth.sharing(view),
        probes=probes,
        assumptions=experiment.assumptions,
    )


def _strongest(experiment: Experiment, attempts: list[Guesses]) -> Guesses:
    """An attacker could find the better reference by trying both on invented people."""
    return max(attempts, key=lambda guesses: experiment.truth.exposure(guesses).others)

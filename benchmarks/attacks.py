"""The attack tables of docs/threat-model.md, as Markdown.

python benchmarks/attacks.py [weak] [default] [million] [rejected] [--shared ../shared]

Each figure is the percentage of the other people that an attack re-identified, averaged over the
seeds; those for relatives and for a name or date alone are the worst attack's. It exits with an
error if the default passes the limit or a weak scheme holds out.
"""

import argparse
import itertools
import statistics
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bloomlink.attacks import ATTACKS, Audit, Scenario, attack
from bloomlink.evaluation import read_truth
from bloomlink.rehearsal.protocol import rehearsal_study
from bloomlink.synth import Country, Households, Recipe, synthesise
from bloomlink_common.study.schema import Anchor, Field, Filter, Study
from bloomlink_common.study.vocabulary import Kind, Scheme
from bloomlink_owner.drafting import Choices, describe
from bloomlink_owner.reading import Table, open_table

LIMIT = 0.01
SUBSETS = "subsets of three, XOR of 2"
XORS = {f"diffused --xor {xor}": xor for xor in (4, 6)}
HOME_ANCHOR = "diffused, plus an anchor on family + street"
GROUPS = (
    {"given": 0.9, "sex": 0.1},
    {"family": 1.0},
    {"birth_date": 1.0},
    {"street": 0.6, "postcode": 0.4},
)


@dataclass(frozen=True)
class Case:
    scheme: str
    country: Country
    rows: int
    register: int = 0
    """0 for exactly the people who have a row, which suits the attacker best."""
    attacks: tuple[str, ...] = tuple(ATTACKS)
    households: Households = Households.MIXED
    floors: tuple[tuple[str, float], ...] = ()
    """What the attacks that suit a weak scheme must reach."""


MOST = (("profiles", 0.5), ("graph", 0.5), ("tokens", 0.5))
CASES = {
    "weak": [
        Case("abf", Country.US, 5_000, 30_000, floors=(("frequency", 0.5),)),
        Case("clk", Country.US, 5_000, 30_000, floors=MOST),
        Case("rlb", Country.US, 5_000, 30_000, floors=(("profiles", 0.5), ("tokens", 0.5))),
        Case(SUBSETS, Country.US, 5_000, 30_000, floors=(("profiles", 0.85),)),
    ],
    "default": [
        Case("diffused", country, rows, register)
        for rows, register in ((5_000, 30_000), (5_000, 0), (200_000, 0))
        for country in Country
    ],
    "million": [Case("diffused", c, 1_000_000, attacks=("frequency",)) for c in Country],
    "rejected": [
        *(Case(name, c, 5_000, 30_000, ("profiles",)) for name in XORS for c in Country),
        Case(HOME_ANCHOR, Country.US, 5_000, 30_000, ("profiles",), Households.SPLIT),
    ],
}


def study_for(scheme: str, tables: dict[str, Table]) -> Study:
    if scheme == HOME_ANCHOR:
        study = study_for("diffused", tables)
        home = Anchor(on=("family", "street"), compare=("given", "birth_date", "sex"))
        return Study(**study.model_dump() | {"anchors": (*study.anchors, home)})
    if scheme != SUBSETS:
        choices = Choices(xor=XORS[scheme]) if scheme in XORS else Choices(Scheme(scheme))
        profiles = {name: describe(table) for name, table in tables.items()}
        return rehearsal_study(profiles, choices, tables)
    return Study(
        id="0" * 32,
        scheme=Scheme.DIFFUSED,
        expected_rows=sum(table.rows for table in tables.values()),
        fields=tuple(Field(name=name, kind=Kind(name)) for group in GROUPS for name in group),
        filters=tuple(
            Filter(weights=one | two | three, bits=512, xor=2)
            for one, two, three in itertools.combinations(GROUPS, 3)
        ),
    )


def invented(case: Case, names: Path | None, seed: int) -> Audit:
    sizes = (case.rows // 2,) * 2
    made = synthesise(
        Recipe(
            sizes,
            case.country,
            households=case.households,
            register=case.register,
            names=names,
            seed=seed,
        )
    )
    tables = {name: open_table(frame) for name, frame in made.parties.items()}
    scenario = Scenario(
        read_truth(made.truth), open_table(made.register), made.households, 1_000, seed=seed
    )
    return attack(study_for(case.scheme, tables), tables, scenario, case.attacks)


def mean(audits: list[Audit], name: str, measure: str = "others") -> float:
    return statistics.fmean(getattr(audit.exposures[name], measure) or 0 for audit in audits)


def table_row(population: str, scheme: str, audits: list[Audit], seconds: float) -> str:
    first = audits[0]
    shares = [f"{100 * mean(audits, n):.2f}" if n in first.exposures else "" for n in ATTACKS]
    shares.append(f"{100 * statistics.fmean(audit.together.others for audit in audits):.2f}")
    worst = [
        f"{100 * max(mean(audits, name, measure) for name in first.exposures):.2f}"
        for measure in ("relatives", "partly")
    ]
    sizes = [f"{count:,}" for count in (first.rows, first.register, first.known)]
    return f"| {' | '.join([scheme, population, *sizes, *shares, *worst])} | {seconds:.0f} |"


def faults(case: Case, audits: list[Audit]) -> Iterator[str]:
    for name, floor in case.floors:
        if mean(audits, name) < floor:
            yield f"{name} is too weak against {case.scheme}"
    for name in case.attacks if case.scheme == "diffused" else ():
        if mean(audits, name) > LIMIT:
            yield f"{name} passes the limit on {case.rows:,} {case.country} rows"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(CASES))
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--seeds", type=int, default=5, help="For the default's small cases.")
    options = parser.parse_args()
    names = options.shared / "names" if options.shared.is_dir() else None
    columns = ["Scheme", "Population", "Rows", "Register", "Known", *map(str.title, ATTACKS)]
    columns += ["Together", "Relatives", "Name or date alone", "CPU s"]
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    found: list[str] = []
    for case in (case for part in options.parts for case in CASES[part]):
        start = time.process_time()
        seeds = options.seeds if case.scheme == "diffused" and case.rows <= 5_000 else 1
        audits = [invented(case, names, seed) for seed in range(seeds)]
        seconds = (time.process_time() - start) / seeds
        print(table_row(case.country.upper(), case.scheme, audits, seconds), flush=True)
        found += faults(case, audits)
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()

"""Splink on the plaintext of US households, on one thread, with no labels.

Usage: splink_link.py OUT NICKNAMES FILE...
NICKNAMES is a CSV file of name,nickname: the table that Bloomlink's cleaning also draws on.
"""

import sys
from pathlib import Path

import duckdb
import splink.comparison_level_library as level
from splink import DuckDBAPI, Linker, SettingsCreator, block_on
from splink.comparison_library import CustomComparison

CUT = 0.5
RULED_OUT = 1e-15
"""Relatives agree on all but the given name or the birth date, so a wholly different one must
outweigh the rest. Left to learn this, the model takes each household for one person."""

BLOCKING = [
    block_on("dob", "given"),
    block_on("dob", "family"),
    block_on("dob", "zip"),
    block_on("given", "street"),
    block_on("given", "family", "zip"),
    block_on("family", "street", "substr(dob, 1, 4)"),
    block_on("street", "substr(dob, 6)"),
    "l.dob = r.dob and l.given = r.family and l.family = r.given",
]
CLEANED = """
create table records as
with formal as (
    select lower(nickname) as given, list(lower(name)) as names
    from read_csv($nicknames, header = true) group by all
), cleaned as (
    select row_number() over () as unique_id, id, filename, lower(first_name) as given,
        lower(last_name) as family, dob, try_cast(dob as date) as born, sex,
        lower(street) as street, zip
    from read_csv($files, all_varchar = true, filename = true)
)
select cleaned.*, list_append(coalesce(names, []), given) as forms
from cleaned left join formal using (given)
"""


def comparison(column: str, *near: object, decisive: bool = False) -> CustomComparison:
    exact = level.ExactMatchLevel(column, term_frequency_adjustments=column != "sex")
    rest = level.ElseLevel()
    if decisive:
        rest = rest.configure(m_probability=RULED_OUT, fix_m_probability=True)
    levels = [level.NullLevel(column), exact, *near, rest]
    return CustomComparison(levels, output_column_name=column)


def comparisons() -> list[CustomComparison]:
    crossed = level.CustomLevel("given_l = family_r or family_l = given_r")
    return [
        comparison(
            "given",
            crossed,
            level.DamerauLevenshteinLevel("given", 1),
            level.CustomLevel("list_has_any(forms_l, forms_r)"),
            level.JaroWinklerLevel("given", 0.85),
            decisive=True,
        ),
        comparison("family", crossed, level.JaroWinklerLevel("family", 0.88)),
        comparison(
            "dob",
            level.CustomLevel("abs(born_l - born_r) <= 31"),
            level.CustomLevel(
                "right(dob_l, 5) = right(dob_r, 5) and abs(year(born_l) - year(born_r)) <= 10"
            ),
            level.CustomLevel("dob_l = strftime(born_r, '%Y-%d-%m')"),
            decisive=True,
        ),
        comparison("sex", decisive=True),
        # One comparison, because a move changes both.
        CustomComparison(
            [
                level.NullLevel("zip"),
                level.CustomLevel("zip_l = zip_r and levenshtein(street_l, street_r) <= 2"),
                level.ExactMatchLevel("street"),
                level.ExactMatchLevel("zip", term_frequency_adjustments=True),
                level.ElseLevel(),
            ],
            output_column_name="address",
        ),
    ]


def main(out: Path, nicknames: str, files: list[str]) -> None:
    database = duckdb.connect(config={"threads": 1})
    database.execute(CLEANED, {"nicknames": nicknames, "files": files})
    database.execute("create view people as select * exclude (id, filename) from records")
    settings = SettingsCreator(
        link_type="dedupe_only",
        comparisons=comparisons(),
        blocking_rules_to_generate_predictions=BLOCKING,
        retain_matching_columns=False,
    )
    linker = Linker(DuckDBAPI(database).register("people"), settings, log_level="ERROR")
    training = linker.training
    training.estimate_probability_two_random_records_match(
        [block_on("given", "family", "dob")], recall=0.6
    )
    training.estimate_u_using_random_sampling(max_pairs=2e6, seed=1)
    for rule in (block_on("given", "family", "dob"), block_on("street", "zip")):
        training.estimate_parameters_using_expectation_maximisation(
            rule, estimate_without_term_frequencies=True, max_pairs=1e5
        )
    links = linker.inference.predict(threshold_match_probability=CUT)
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(links, CUT)
    out.mkdir(exist_ok=True)
    for file in files:
        database.sql(
            f"select id, cluster_id from records join {clusters.physical_name} using (unique_id) "
            "where filename = ?",
            params=[file],
        ).write_csv(str(out / Path(file).name))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])

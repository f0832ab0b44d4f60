"""Splink on files of id, first_name, last_name and dob, on one thread, with no labels.

Usage: splink_integrate.py OUT rows|distinct FILE...
`rows` gives Splink the rows as they are. `distinct` first collapses equal rows, as Bloomlink does.
"""

import sys
from pathlib import Path

import duckdb
import splink.comparison_level_library as level
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

CUTS = {"rows": 0.5, "distinct": 0.9}
"""The best of 0.5, 0.9 and 0.99 at full size, judged by the truth."""
FIELDS = "first_name, last_name, dob"
TWO_OF_THREE = [
    block_on("first_name", "last_name"),
    block_on("first_name", "dob"),
    block_on("last_name", "dob"),
]
REVERSED = "l.first_name = r.last_name and l.last_name = r.first_name and l.dob = r.dob"


def spelling(column: str, *others: object) -> compare.CustomComparison:
    return compare.CustomComparison(
        [
            level.NullLevel(column),
            level.ExactMatchLevel(column, term_frequency_adjustments=True),
            *others,
            level.LevenshteinLevel(column, 1),
            level.ElseLevel(),
        ],
        output_column_name=column,
    )


def main(out: Path, mode: str, files: list[str]) -> None:
    database = duckdb.connect(config={"threads": 1})
    database.execute(
        "create table rows as select *, row_number() over () as unique_id "
        "from read_csv(?, all_varchar = true, filename = true)",
        [files],
    )
    if mode == "distinct":
        database.execute(
            "create or replace table rows as select * replace "
            f"(min(unique_id) over (partition by {FIELDS}) as unique_id) from rows"
        )
    database.execute(f"create table records as select distinct unique_id, {FIELDS} from rows")
    crossed = level.ColumnsReversedLevel("first_name", "last_name", symmetrical=True)
    settings = SettingsCreator(
        link_type="dedupe_only",
        comparisons=[
            spelling("first_name", crossed),
            spelling("last_name", crossed),
            spelling("dob"),
        ],
        blocking_rules_to_generate_predictions=[*TWO_OF_THREE, REVERSED],
        retain_matching_columns=False,
    )
    linker = Linker(DuckDBAPI(database).register("records"), settings, log_level="ERROR")
    training = linker.training
    training.estimate_probability_two_random_records_match(
        ["l.dob = r.dob and l.last_name = r.last_name and l.first_name[1] = r.first_name[1]"],
        recall=0.85 if mode == "rows" else 0.4,
    )
    training.estimate_u_using_random_sampling(max_pairs=2e6, seed=1)
    for rule in (TWO_OF_THREE[0], block_on("dob")):
        training.estimate_parameters_using_expectation_maximisation(
            rule, estimate_without_term_frequencies=True, max_pairs=5e5
        )
    links = linker.inference.predict(threshold_match_probability=CUTS[mode])
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(links, CUTS[mode])
    out.mkdir(exist_ok=True)
    for file in files:
        database.sql(
            f"select id, cluster_id from rows join {clusters.physical_name} using (unique_id) "
            "where filename = ?",
            params=[file],
        ).write_csv(str(out / Path(file).name))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])

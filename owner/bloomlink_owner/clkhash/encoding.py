"""A CSV file becomes clkhash's JSON. As in clkhash, Python's csv module reads the cells."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime import progress
from bloomlink_owner.clkhash.export import CLKS_FILE, write_clks
from bloomlink_owner.clkhash.filters import cell_encoders, folded
from bloomlink_owner.clkhash.schema import Schema, load_schema

LACKS = (
    "These are plain CLKs for offline exchange, without Bloomlink's checks: nothing tells whether "
    "the parties used the same schema, secret and cleaning, the secret is not bound to a study, "
    "values are not cleaned, and rows stay in your file's order."
)


def encode_like_clkhash(
    source: Path,
    schema_file: Path,
    secret_file: Path,
    out: Path,
    encoding: str | None = None,
    *,
    force: bool = False,
) -> int:
    """Write clkhash's JSON, and count the filters."""
    CLKS_FILE.check(out, force=force, inputs=[source, schema_file, secret_file])
    schema = load_schema(schema_file)
    if schema.clk_config.unread_folds:
        progress.say("xorFolds had no effect, as in clkhash, which reads only xor_folds.")
    return write_clks(out, _filters(source, encoding or "utf-8-sig", schema, secret_file))


def _filters(source: Path, encoding: str, schema: Schema, secret_file: Path) -> Iterator[bytes]:
    encoders = cell_encoders(schema, secret_file).items()
    number = 0
    with progress.bar(f"Encoding {source.name}"):
        for number, cells in enumerate(_rows(source, encoding, schema), 1):
            if len(cells) != len(schema.features):
                raise BloomlinkError(
                    f"Row {number} of {source} has {len(cells)} cells, and the schema has "
                    f"{len(schema.features)} features. Mend the row."
                )
            bloom = 0
            for column, encode in encoders:
                try:
                    bloom |= encode(cells[column])
                except (ValueError, OverflowError, re.error):
                    raise BloomlinkError(
                        f"Row {number} of {source}, column {schema.features[column].identifier}, "
                        "does not fit that feature's format in the schema. Mend the cell, loosen "
                        "the format, or give the feature a missingValue."
                    ) from None
            yield folded(bloom, schema.clk_config)
    if not number:
        raise BloomlinkError(f"{source} has no rows. Check that it is the right file.")


def _rows(source: Path, encoding: str, schema: Schema) -> Iterator[list[str]]:
    identifiers = [feature.identifier for feature in schema.features]
    try:
        with source.open(encoding=encoding) as file:
            rows = filter(None, csv.reader(file))
            if next(rows, None) != identifiers:
                raise BloomlinkError(
                    f"The header of {source} is not the schema's features. "
                    f"Make its first line: {','.join(identifiers)}"
                )
            yield from rows
    except (UnicodeError, LookupError, csv.Error):
        raise BloomlinkError(
            f"{source} cannot be read as comma-separated {encoding.removesuffix('-sig')} text. "
            "Save it as that, or name its character set with --encoding."
        ) from None

"""Table formats whose folder also holds the rows that were deleted or replaced."""

import re
from collections.abc import Iterable

from bloomlink_common.errors import BloomlinkError

_LOGS = {
    "a Delta table": r"_delta_log/",
    "a Hudi table": r"\.hoodie/",
    "an Iceberg table": r"metadata/[^/]*\.metadata\.json",
    "the output of a Spark stream": r"_spark_metadata/",
}


def refuse_lakehouse(folder: str, files: Iterable[str]) -> None:
    """`files` are the paths within the folder."""
    listing = "\n".join(files)
    for noun, log in _LOGS.items():
        if re.search(f"(?m)(^|/){log}", listing):
            raise BloomlinkError(
                f"{folder} holds {noun}, whose files include rows that it no longer has. Export "
                "its current rows, or read it with Spark and pass the DataFrame to "
                "`open_spark_table`. Leave its folder as it is."
            )

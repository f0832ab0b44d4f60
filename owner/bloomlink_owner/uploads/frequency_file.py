"""The value frequencies of a standing project's table, kept beside its row map.

A change has too few rows to show which keys are common, so it goes by these. They are keyed
digests that stay with the owner, and hold no row.
"""

import zipfile
from pathlib import Path

import numpy as np

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import Output, written
from bloomlink_owner.schemes.frequencies import Frequencies

FREQUENCY_FILE = Output("a file of frequencies", rb"(?s)PK.{28}frequencies\.npy")
_FORMAT = 1


def frequency_path(row_map: Path) -> Path:
    return row_map.with_suffix(".frequencies")


def save_frequencies(frequencies: Frequencies, key_check: bytes, row_map: Path) -> None:
    with written(frequency_path(row_map), private=True) as file:
        np.savez(
            file,
            frequencies=[_FORMAT, frequencies.people],
            key_check=np.frombuffer(key_check, np.uint8),
            unseen=frequencies.unseen,
            pairs=frequencies.pairs,
            ends=np.cumsum([len(table) for table in frequencies.tables]),
            slots=np.concatenate(frequencies.tables),
        )


def load_frequencies(key_check: bytes, row_map: Path) -> Frequencies | None:
    """None if the map has none, as one from release 0.1.0 has not."""
    if not (path := frequency_path(row_map)).exists():
        return None
    try:
        with np.load(path) as stored:
            version, people = stored["frequencies"].tolist()
            if (version, stored["key_check"].tobytes()) == (_FORMAT, key_check):
                tables = np.split(stored["slots"], stored["ends"][:-1])
                return Frequencies(people, stored["unseen"], stored["pairs"], tuple(tables))
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
        pass
    raise BloomlinkError(
        f"{path} is damaged, or belongs to another study or secret. Check those two, or encode "
        "your whole table again with --previous, which writes it anew."
    )

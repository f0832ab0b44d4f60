"""A party's result, read from the holdings when it is asked for."""

from pathlib import Path

import numpy as np

from bloomlink_common.formats.result_file import Result
from bloomlink_linker.engines.standing import storage
from bloomlink_linker.engines.standing.slots import as_rows


def result_of(folder: Path, party: str, since: int) -> Result:
    """The party's rows that came, or whose cluster ID changed, after run `since`."""
    held = storage.load(folder)
    own = held.ledger.parties.index(party)
    if since >= held.ledger.fitted_run:
        slots = held.recent_slots[held.party[held.recent_slots] == own]
    else:
        slots = np.flatnonzero(held.party == own)
    entries = held.entries(slots)
    entries = entries.compress(entries["changed"] > since)
    handles, cluster_ids = as_rows(entries["handle"]), as_rows(entries["cluster_id"])
    return Result(held.ledger.run, handles, cluster_ids, standing=True, caution=held.ledger.caution)

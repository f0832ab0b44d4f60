"""Which cluster keeps which ID from one run to the next."""

import numpy as np

from bloomlink_common.arrays import Indexes
from bloomlink_linker.engines.standing.slots import Entries, Ledger, as_strings
from bloomlink_linker.linkage.results import random_cluster_ids


def identified(entries: Entries, labels: Indexes, ledger: Ledger) -> Entries:
    """The entries with the IDs of their new clusters. They must include every row of their IDs.

    An ID follows its oldest row, and a cluster that several IDs reach keeps the oldest of them.
    """
    by_age = np.argsort(entries["born"], kind="stable")
    eldest = np.unique(labels[by_age], return_index=True)[1]
    issued = ledger.moments(len(entries))[eldest]
    cluster_ids = as_strings(random_cluster_ids(np.arange(len(eldest), dtype=np.int32)))

    holders = by_age[entries["issued"][by_age] > 0]
    bearers = holders[np.unique(entries["issued"][holders], return_index=True)[1]]
    heirs, oldest = np.unique(labels[bearers], return_index=True)
    issued[heirs] = entries["issued"][bearers[oldest]]
    cluster_ids[heirs] = entries["cluster_id"][bearers[oldest]]

    after = entries.copy()
    after["issued"], after["cluster_id"] = issued[labels], cluster_ids[labels]
    after["changed"][after["issued"] != entries["issued"]] = ledger.run
    return after

"""The Mi paper's measures, which judge whole clusters."""

from dataclasses import dataclass

import numpy as np

from bloomlink.evaluation.pairs import Labels, crossing, share


@dataclass(frozen=True)
class ClusterTypes:
    """How many clusters are of each of the paper's four types."""

    exact: int
    """Type I: all of one person's rows and no others."""
    partial: int
    """Type II: some of one person's rows and no others."""
    padded: int
    """Type III: all of some person's rows, and others."""
    mixed: int
    """Type IV: rows of several people, and all of nobody's."""
    entities: int

    @property
    def clusters(self) -> int:
        return self.exact + self.partial + self.padded + self.mixed

    @property
    def accuracy(self) -> float:
        """The share of clusters that are of type I."""
        return share(self.exact, self.clusters)

    @property
    def completeness(self) -> float:
        """The share of people who have a cluster of type I."""
        return share(self.exact, self.entities)

    @property
    def shares(self) -> tuple[float, ...]:
        """Types I to IV as shares of the clusters."""
        counts = (self.exact, self.partial, self.padded, self.mixed)
        return tuple(count / max(self.clusters, 1) for count in counts)


def cluster_types(labels: Labels, entities: Labels) -> ClusterTypes:
    table = crossing(labels, entities)
    pure = table.rows == table.cluster_sizes[table.cluster]
    whole = table.rows == table.entity_sizes[table.entity]
    exact, partial = int((pure & whole).sum()), int((pure & ~whole).sum())
    padded = int(np.count_nonzero(np.bincount(table.cluster[~pure & whole])))
    mixed = int(np.count_nonzero(table.cluster_sizes)) - exact - partial - padded
    return ClusterTypes(exact, partial, padded, mixed, int(np.count_nonzero(table.entity_sizes)))

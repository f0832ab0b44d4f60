"""Markdown tables, printed a row at a time."""

from measuring import Cost

COST = ("CPU s", "Wall s", "Peak MB")


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def cost_cells(cost: Cost) -> tuple[str, str, str]:
    """The cells under the titles COST."""
    return f"{cost.cpu:.2f}", f"{cost.wall:.2f}", f"{cost.megabytes:,.0f}"


def ratio_cells(cost: Cost, base: Cost) -> tuple[str, str, str]:
    """The same cells, as multiples of another run's."""
    ratios = cost.cpu / base.cpu, cost.wall / base.wall, cost.megabytes / base.megabytes
    cpu, wall, memory = (f"{ratio:.2f}x" for ratio in ratios)
    return cpu, wall, memory

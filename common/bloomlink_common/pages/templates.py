"""Filling a page's Jinja template."""

from datetime import UTC, date, datetime
from pathlib import Path

import jinja2

from bloomlink_common.pages import counts

MOST_NAMED_PARTIES = 5
"""With more, naming both of each two parties makes too long a page, so they get numbers."""


def filled(template: Path, **values: object) -> str:
    """One self-contained page, in which every value is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(exact=counts.exact_cell, rounded=counts.rounded_cell)
    environment.filters.update(estimate=counts.estimate_cell, percent=counts.percent)
    return environment.get_template(template.name).render(least=counts.LEAST_COUNT, **values)


def today() -> date:
    return datetime.now(UTC).date()

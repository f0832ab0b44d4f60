"""Filling the report's template."""

from pathlib import Path

import jinja2

from bloomlink_common.pages.counts import LEAST_COUNT
from bloomlink_common.runtime.outputs import written
from bloomlink_linker.report.charts import cut_chart, score_chart
from bloomlink_linker.summary import Summary

REPORT_FILE = "report.html"
SUMMARY_FILE = "summary.json"


def render(summary: Summary) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["counted"] = _counted
    return environment.get_template("page.html").render(
        summary=summary,
        run=summary.run,
        scores=score_chart(summary),
        cuts=cut_chart(summary),
        least=LEAST_COUNT,
    )


def save_report(summary: Summary, folder: Path) -> None:
    """Write the summary and its page. Neither is for the owners."""
    with written(folder / SUMMARY_FILE) as file, written(folder / REPORT_FILE) as page:
        file.write(summary.model_dump_json(indent=1).encode())
        page.write(render(summary).encode())


def _counted(count: int | None) -> str:
    return f"<\N{NO-BREAK SPACE}{LEAST_COUNT}" if count is None else f"{count:,}"

"""Filling the report's template."""

from pathlib import Path

from bloomlink_common.pages.templates import MOST_NAMED_PARTIES, filled
from bloomlink_common.runtime.outputs import written
from bloomlink_linker.report.charts import cut_chart, score_chart
from bloomlink_linker.report.tables import agreement_rows, other_cuts
from bloomlink_linker.summary import Summary

REPORT_FILE = "report.html"
SUMMARY_FILE = "summary.json"


def render(summary: Summary) -> str:
    paired = len(summary.run.parties) <= MOST_NAMED_PARTIES
    return filled(
        Path(__file__).with_name("page.html"),
        summary=summary,
        run=summary.run,
        paired=paired,
        scores=score_chart(summary),
        cuts=cut_chart(summary),
        other_cuts=other_cuts(summary),
        agreement=agreement_rows(summary.run, paired=paired),
    )


def save_report(summary: Summary, folder: Path) -> None:
    """Write the summary and its page. Neither is for the owners."""
    with written(folder / SUMMARY_FILE) as file, written(folder / REPORT_FILE) as page:
        file.write(summary.model_dump_json(indent=1).encode())
        page.write(render(summary).encode())

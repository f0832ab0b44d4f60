"""The operator's report: one self-contained HTML page, made from a run's summary alone."""

from bloomlink_linker.report.page import REPORT_FILE, render, save_report

__all__ = ["REPORT_FILE", "render", "save_report"]

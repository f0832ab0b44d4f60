"""The scorer of schemes with one segment, which shows no field: `clk` and `rlb`."""

from bloomlink_linker.model.one_filter.scorer import fit_filter, fit_filter_in_blocks

__all__ = ["fit_filter", "fit_filter_in_blocks"]

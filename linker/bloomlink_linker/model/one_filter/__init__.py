"""The model of schemes with one filter, which shows no field: `clk` and `rlb`."""

from bloomlink_linker.model.one_filter.filter_model import FilterModel
from bloomlink_linker.model.one_filter.own_model import OwnFilterModel

__all__ = ["FilterModel", "OwnFilterModel"]

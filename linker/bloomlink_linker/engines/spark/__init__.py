"""The same linkage as Spark tasks. It moves data and decides nothing; see docs/spark.md.

Filters and candidates lie in a folder that all machines share. Spark carries only the names of
the work, and the driver sees only counts and samples of row numbers.
"""

from bloomlink_linker.engines.spark.engine import link_on_spark

__all__ = ["link_on_spark"]

"""The same linkage as Spark stages. It moves data and decides nothing; see docs/spark.md."""

from bloomlink_linker.engines.spark.engine import link_on_spark

__all__ = ["link_on_spark"]

"""Encoding on the owner's own Spark cluster. It needs the `spark` extra; see docs/spark.md."""

from bloomlink_owner.spark.encoding import encode_spark_table
from bloomlink_owner.spark.table import open_spark_table

__all__ = ["encode_spark_table", "open_spark_table"]

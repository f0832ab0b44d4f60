"""Encoding on the owner's own Spark cluster. It needs the `spark` extra; see docs/spark.md."""

from bloomlink_owner.spark.encoding import encode_spark_table
from bloomlink_owner.spark.parquet import parquet_frame
from bloomlink_owner.spark.source import open_spark_table

__all__ = ["encode_spark_table", "open_spark_table", "parquet_frame"]

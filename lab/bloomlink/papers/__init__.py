"""The experiments of the two papers behind Bloomlink, run again on invented people."""

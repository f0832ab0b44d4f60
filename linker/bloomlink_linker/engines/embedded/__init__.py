"""A linkage of whole files in one process."""

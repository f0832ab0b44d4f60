"""Comparators: from pairs of records to comparison vectors."""

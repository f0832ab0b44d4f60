"""Bloomlink for those who hold every party's plaintext in one place."""

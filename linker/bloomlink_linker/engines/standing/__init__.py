"""Standing projects: rows that change from run to run; see docs/standing.md.

The server imports `holdings`, `storage` and `answers`, so those three load no Numba.
"""

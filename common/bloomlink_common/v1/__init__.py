"""Stubs that proto/generate writes from proto/bloomlink/v1."""

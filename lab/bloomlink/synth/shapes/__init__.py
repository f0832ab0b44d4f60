"""Shapes: the ways in which real projects differ from two tidy files of unrelated people."""

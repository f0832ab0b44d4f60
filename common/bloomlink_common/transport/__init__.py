"""The calls that owners and the analyst make to the linker."""

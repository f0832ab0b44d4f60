"""An owner's calls to the linker."""

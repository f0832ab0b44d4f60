"""The files and streams that pass between owners and the linker; see docs/formats.md."""

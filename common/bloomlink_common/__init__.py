"""What owners and the linker share: the study, its segments and the encoded file."""

__version__ = "0.2.0"

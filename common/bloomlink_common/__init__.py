"""What owners and the linker share: the study, its segments and the encoded file."""

"""What an owner makes of the linker's result, and what it sends to an analyst."""

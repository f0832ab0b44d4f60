"""What an owner makes of the linker's result."""

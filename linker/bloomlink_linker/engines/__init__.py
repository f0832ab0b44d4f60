"""The engines. Each supplies candidate pairs to the core, and stores what it returns."""

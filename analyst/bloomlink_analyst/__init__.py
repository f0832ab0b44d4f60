"""The analyst: opening the owners' payloads with the linker's release."""

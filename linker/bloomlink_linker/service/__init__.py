"""The linker as a server: a state folder, gRPC calls for owners, and linkage jobs."""

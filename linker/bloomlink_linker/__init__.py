"""The linker's side: search, scoring, clustering and the service."""

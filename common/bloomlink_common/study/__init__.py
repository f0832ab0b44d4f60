"""The study: its schema, its vocabulary and the segments of an encoded record."""

"""What is decided for a whole file: its date formats, codes, name order and placeholders."""

"""A data owner's side: reading, cleaning, encoding and sending."""

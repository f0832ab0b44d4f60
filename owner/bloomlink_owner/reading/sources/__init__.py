"""Every kind of file, frame and database, as chunks of text columns."""

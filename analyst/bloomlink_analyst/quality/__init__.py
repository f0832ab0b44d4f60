"""The quality page: link rates and estimated errors, overall and by group."""

"""`owner check`: what a file will lose in encoding."""

"""The whole protocol in one place, for someone who holds every party's file."""

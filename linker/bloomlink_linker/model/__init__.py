"""Models that give each pair a match probability, fitted without labels; see docs/model.md."""

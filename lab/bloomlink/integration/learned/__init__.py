"""The default: blocks, weights and a threshold that are learned from the files, with no labels."""

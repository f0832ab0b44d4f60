"""From cells to the cleaned values that `vocabulary.Kind` describes.

Every rule and table here decides bits, so changing one needs a new encoding version.
"""

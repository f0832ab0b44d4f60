"""Invented populations, shared among parties with errors, and the truth about them."""

from bloomlink.synth.population import Population, synthesise
from bloomlink.synth.recipe import Country, Households, Recipe, party_sizes
from bloomlink.synth.shapes.catalogue import SHAPES

__all__ = ["SHAPES", "Country", "Households", "Population", "Recipe", "party_sizes", "synthesise"]

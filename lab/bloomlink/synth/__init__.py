"""Invented populations, dealt to parties with errors, and the truth about them."""

from bloomlink.synth.population import Population, synthesise
from bloomlink.synth.recipe import Country, Households, Recipe

__all__ = ["Country", "Households", "Population", "Recipe", "synthesise"]

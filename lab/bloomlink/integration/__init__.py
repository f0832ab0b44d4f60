"""Linking files in the clear, after Mi, Rajasekaran and Aseltine (2012).

`pipeline.integrate` is the way in. This module stays empty so that `settings` imports quickly.
"""

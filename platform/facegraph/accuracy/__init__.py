"""How right a clustering is: estimated with no labels, measured by a spot check, and improved by answers.

It reads only vectors and labels, so it serves every method alike. docs/accuracy.md says how far to trust it.
"""

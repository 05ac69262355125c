"""The cookbook: ready-made queries with typed parameters, each confined to one collection."""

from facegraph.services.cookbook.catalogue import Recipe, get_recipe, recipes, run_recipe

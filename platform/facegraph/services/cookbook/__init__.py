"""Queries with typed parameters: the cookbook's, each confined to one collection, and those that analysts save."""

from facegraph.services.cookbook.catalogue import get_recipe, media_paths, recipes, run_recipe
from facegraph.services.cookbook.parameters import (
    KINDS,
    Parameter,
    Recipe,
    declared,
    with_all_declared,
    with_declarations,
)
from facegraph.services.cookbook.saved import (
    MAX_SAVED,
    delete_query,
    get_query,
    list_queries,
    run_declared,
    run_saved,
    save_query,
    saved_recipe,
)

"""Nothing that a program may rely on goes away. surface.txt has a line for each such name, and only gains lines."""

import inspect
from dataclasses import fields
from pathlib import Path

import click

import facegraph
from facegraph.api import create_app
from facegraph.cli import main
from facegraph.clustering.registry import METHODS
from facegraph.services.cookbook import recipes
from facegraph.settings import Settings

SURFACE = Path(__file__).with_name("surface.txt")


def command_line(command=main, words="facegraph"):
    yield words
    for place, argument in enumerate(one for one in command.params if isinstance(one, click.Argument)):
        yield f"{words} argument {place + 1}"
        yield from (f"{words} {choice}" for choice in getattr(argument.type, "choices", ()))
    for option in (one for one in command.params if isinstance(one, click.Option)):
        yield from (f"{words} {flag}" for flag in option.opts + option.secondary_opts)
    for name, inner in getattr(command, "commands", {}).items():
        yield from command_line(inner, f"{words} {name}")


def rest(spec):
    for path, operations in spec["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            yield route
            yield from (f"{route} ?{one['name']}" for one in operation.get("parameters", ()) if one["in"] == "query")
    for name, schema in spec["components"]["schemas"].items():
        yield from (f"schema {name}.{member}" for member in schema.get("properties", ()))


def python():
    yield from (f"python {name}" for name in facegraph.__all__)
    yield from (f"python Result.{field.name}" for field in fields(facegraph.Result))
    for function in (facegraph.cluster, facegraph.evaluate):
        for place, one in enumerate(inspect.signature(function).parameters.values(), 1):
            yield f"python {function.__name__} {one.name}" + f" at {place}" * (one.kind is one.POSITIONAL_OR_KEYWORD)


def choices():
    yield from (f"FACEGRAPH_{name.upper()}" for name in Settings.model_fields)
    for method in METHODS.values():
        yield from (f"method {method.name} {knob}".strip() for knob in ("", *method.knobs))
    for recipe in recipes():
        yield from (f"cookbook {recipe.name} {name}".strip() for name in ("", *(one.name for one in recipe.parameters)))


def surface(deps):
    return {*command_line(), *rest(create_app(deps).spec), *python(), *choices()}


def test_the_public_surface_only_grows(deps):
    promised, present = set(SURFACE.read_text("utf-8").splitlines()), surface(deps)
    assert sorted(promised - present) == [], "These are promised to programs. Bring them back."
    assert sorted(present - promised) == [], f"Add these to {SURFACE.name}. They can never be taken away."

"""The command line. Each module adds its commands to `main`, and loads nothing heavy until one of them runs."""

import importlib
import pkgutil

from facegraph.cli.root import main

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

"""The use cases, in a package for each thing that a user would name. docs/architecture.md has their order.

Others import only the names in a package's `__init__.py`. A service is handed `Deps`, and knows no front.
"""

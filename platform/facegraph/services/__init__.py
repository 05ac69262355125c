"""The use cases, one to a function."""

"""Neighbour lists in, labels out; one method to a module."""

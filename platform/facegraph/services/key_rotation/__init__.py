"""Rotates the store's secret key while it serves."""

from facegraph.services.key_rotation.rotating import finish_rotation, rotate_key

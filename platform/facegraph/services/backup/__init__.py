"""Backups: taking one, restoring one, and taking them on a schedule."""

"""Scores against true labels, and quality without them."""

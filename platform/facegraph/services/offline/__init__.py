"""Clustering, scoring, tuning and reporting with no server."""

"""Writes the manual's reference pages and plots. They only lay out what the code and the benchmarks already say."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

"""Benchmarks and measurements, run from a checkout with `python -m benchmarks.NAME`."""

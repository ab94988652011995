"""Measurements. They are run by hand, as `python -m benchmarks.NAME`, and are not tests."""

"""Worked examples. They are not part of the package."""

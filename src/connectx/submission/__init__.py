"""Packing, validating and uploading."""

"""Keras architectures, and their export to the runtime's numpy form."""

"""The commands as Python calls, for notebooks. docs/python.md describes them."""

"""Batched games for training. `catalogue.py` finds them by name."""

"""Batched games for training. `game.py` says what a game is, and `registry.py` lists them."""

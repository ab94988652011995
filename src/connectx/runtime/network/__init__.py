"""Networks in numpy: how they see a position, their layers, and a heuristic to stand in."""

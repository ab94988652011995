"""The page for playing and reviewing games."""

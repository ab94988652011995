"""Where examples come from, and where they are kept."""

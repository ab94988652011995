"""Files, signals and processes. Nothing here knows about games."""

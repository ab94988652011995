"""A run from its plan to its curves, and the loop that every learner shares."""

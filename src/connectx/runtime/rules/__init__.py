"""The rules on bitboards, for one position or a batch. Everything else builds on these."""

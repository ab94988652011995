"""The learned defence: which move of a lost or drawn position wins most from a fallible rival."""

"""Runs, their learners, and the data that those learn from."""

"""Agents by name, the sandbox that runs their files, the referee and the arena."""

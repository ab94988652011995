"""What the solver can say about positions, agents and played games."""

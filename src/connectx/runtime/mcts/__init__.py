"""Monte Carlo tree search, shared by the agent and by self-play."""

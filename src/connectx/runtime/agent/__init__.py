"""The agent that Kaggle calls: its entry point, its styles of play and its clock."""

"""The shared training loop and its learners, and the builders of the book and the guide."""

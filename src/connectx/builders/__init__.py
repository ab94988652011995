"""What rebuilds the shipped data in `assets/`."""

"""Everything that ships inside a submission. Needs numpy; numba only makes it faster."""

"""Everything that ships inside a submission. Needs numpy; numba helps only off the ladder."""

"""Stand-ins and peers that the tests and the benchmarks share. None of it ships."""

"""A regular package, so that no installed one named `tests` can shadow it. pgx ships one."""

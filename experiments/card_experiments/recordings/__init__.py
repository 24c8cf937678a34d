"""Games as tables of data: recording them, storing them, and reading them as arrays."""

"""A run: learning here or on workers, checkpoints and signals."""

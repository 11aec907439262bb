"""The compiled core: per-token and per-cell loops. Nothing here is public."""

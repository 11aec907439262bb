"""Adapters that let existing engines spread the counting: `dask` for history, `kafka` for live streams."""

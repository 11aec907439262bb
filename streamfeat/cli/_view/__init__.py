"""What a run shows: results, the live table and pictures."""

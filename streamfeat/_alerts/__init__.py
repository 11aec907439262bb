"""The parts of `Alerts`: the rule for a key, what it remembers, and the latest events."""

"""All that is known of what earlier releases stored. No other package holds any of it.

`steps` turns old content into today's, and `old_names` serves the private names that old pickles ask for.
"""

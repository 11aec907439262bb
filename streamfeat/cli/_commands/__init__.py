"""The commands, their options, and the estimators that those describe."""

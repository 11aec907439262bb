"""From files and pipes to what an estimator learns."""

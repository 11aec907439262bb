"""What every estimator shares: settings, traits, labels, time, forgetting, batches and saved state."""

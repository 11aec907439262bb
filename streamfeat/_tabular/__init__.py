"""What the table estimators share."""

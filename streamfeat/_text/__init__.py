"""What the text estimators share."""

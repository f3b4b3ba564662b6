"""Out-of-sample scores of fits, and their comparison."""

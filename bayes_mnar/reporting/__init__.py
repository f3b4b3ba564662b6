"""The report on a comparison: one HTML page, or its numbers as JSON."""

"""Re-simulating a real table, and judging how alike the two are."""

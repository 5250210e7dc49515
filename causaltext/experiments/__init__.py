"""A/B tests: `plan` sizes one, and `decide` reads its counts."""

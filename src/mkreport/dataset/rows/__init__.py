"""What a row stands for: a weight, an exposure, a follow-up, a period of a series, or a copy."""

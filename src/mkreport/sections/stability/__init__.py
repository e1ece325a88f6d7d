"""Whether the columns and the score are distributed as they were."""

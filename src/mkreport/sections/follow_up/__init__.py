"""The risk over the time of follow-up, in groups of predicted risk."""

"""A dataset and models in; held-out predictions, scores and their comparison out."""

"""Page one: the verdict, the key figures, the cautions and the gates."""

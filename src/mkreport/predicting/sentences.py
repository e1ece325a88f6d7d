"""Every sentence that a prediction can carry, and nothing else."""

# A reason is a fact about the row, and what that does to its prediction.
HOLDS = "{column} is {value} (typical: {typical})"
IS_MISSING = "{column} is missing (typical: {typical})"
MOVES_NUMBER = "{fact}, which {direction} the prediction by {amount}"
MOVES_CLASS = "{fact}, which {direction} the probability that {target} is {label}"
UP, DOWN = "raises", "lowers"
NO_REASON = "No single column moves this prediction from that of a typical row"

# The rows that are known. Those on which a model was fitted elsewhere are not.
TRAINING, VALIDATION = "training", "validation"
CAUTIONS = {
    "unreadable": "{column} holds “{value}”, which could not be read and counts as missing.",
    "unseen": "{column} is “{value}”, which no {known} row has.",
    "far": "{column} is {value}, far outside the {known} range of {lowest} to {highest}.",
    "missing": "{column} is missing, which it never is in the {known} rows.",
    "negative": "The prediction is below zero, and {column} never is in the {known} rows.",
    "capped": "The prediction is held at the highest {column} in the {known} rows, and may be "
    "too low.",
}
MORE_CAUTIONS = "There are {count} more such cautions."

# By the verdict's outcome. They stand on every row, and on the terminal.
DOUBTS = {
    "no_signal": "The model did not clearly beat the baseline: this may be no better than a guess.",
    "leak": "The recommendation is withheld: a column seems to give the answer away.",
    "distorted": "The recommendation is withheld: the target seems to hold codes for gaps.",
    "no_better_than_last_value": "The recommendation is withheld: the model does no better than "
    "repeating the last known value.",
    "related_rows": "The recommendation is withheld: neighbouring rows are related, so the model "
    "may do worse on new rows than its scores say.",
    "unconfirmed": "The recommendation is withheld: the model did not beat the baseline on the "
    "holdout.",
}
OTHER_DOUBT = "The recommendation is withheld: the report's first page says why."

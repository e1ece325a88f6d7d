"""How the models were scored, what each is, the checks, and the record of the run."""

from typing import Literal

from mkreport.catalog import BUILT_INS
from mkreport.render import numbers
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results
from mkreport.results.scores import Model

_SYMBOLS = {"alpha": "α", "ccp_alpha": "α", "gamma": "γ"}
_MOST_ROWS_DRAWN_SINGLY = 1000

HoldoutKind = Literal["second_table", "marked", "latest", "groups", "random"]


class MethodView:
    def __init__(self, results: Results, words: Vocabulary) -> None:
        self.has_frozen = any(model.came_fitted == "frozen" for model in results.models.values())
        self.holdout = _holdout(results)
        self.draws_buckets = results.protocol.test_rows > _MOST_ROWS_DRAWN_SINGLY
        # The name of each default model that did not run.
        self.left_out = {key: BUILT_INS[key].label for key in results.protocol.left_out}
        self.checks = {
            outcome: [check.code for check in results.checks if check.outcome == outcome]
            for outcome in ("raised", "passed", "not_applicable")
        }

    def setting(self, model: Model, key: str) -> tuple[str, str]:
        """Its name and its value. A tuned value is rounded."""
        value, digits = model.settings[key], 3 if key in model.tuned else 12
        text = value if isinstance(value, str) else numbers.exact(value, digits)
        return _SYMBOLS.get(key, key), text


def _holdout(results: Results) -> HoldoutKind | None:
    protocol = results.protocol
    if results.data.holdout_table:
        return "second_table"
    if not protocol.has_holdout:
        return None
    if protocol.holdout_column:
        return "marked"
    return "latest" if protocol.time else "groups" if protocol.group else "random"

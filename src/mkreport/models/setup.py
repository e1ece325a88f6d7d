"""What a built-in model is made from."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from mkreport.catalog.decision import DecisionRule
from mkreport.errors import MkreportError, suggestion
from mkreport.spec.schema import PruningSpec


@dataclass(frozen=True)
class Setup:
    """`rows` counts the whole table, so that every split gets the same settings."""

    rows: int
    # 0 for regression.
    class_count: int = 0
    positive: int | None = None
    seed: int = 0
    key: str = ""
    params: Mapping[str, Any] = field(default_factory=dict)
    pruning: PruningSpec = field(default_factory=PruningSpec)
    rule: DecisionRule = field(default_factory=DecisionRule)

    def check_params(self, known: Collection[str]) -> None:
        for name in self.params:
            if name not in known:
                hint = suggestion(name, known) if known else "It takes none."
                raise MkreportError(f"the model {self.key!r} has no parameter {name!r}. {hint}")

    def check_positive(self, *names: str) -> None:
        for name in set(names) & set(self.params):
            value = self.params[name]
            if isinstance(value, bool) or not isinstance(value, int | float) or value <= 0:
                raise MkreportError(
                    f"{name} of the model {self.key!r} must be a number above 0; got {value!r}."
                )

    def configured(self, estimator: Any) -> Any:
        """The estimator with the user's parameters over its own."""
        self.check_params(estimator.get_params())
        return estimator.set_params(**self.params)

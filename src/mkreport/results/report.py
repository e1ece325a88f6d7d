"""The whole of a report's results."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from mkreport.catalog import Section, Stage, Task
from mkreport.catalog.models import BASELINE, YARDSTICKS
from mkreport.results.base import Record
from mkreport.results.changes import Changes
from mkreport.results.data import Data, Distribution, Profile
from mkreport.results.decision import Decision
from mkreport.results.drivers import Drivers
from mkreport.results.fairness import Fairness
from mkreport.results.findings import Check, Finding
from mkreport.results.fit import ClassificationFit, RegressionFit, Segment, Worked
from mkreport.results.gates import GateResult
from mkreport.results.scores import Comparison, Model, Protocol, Score, Undefined
from mkreport.results.stability import Stability
from mkreport.results.trees import Pruning

FORMAT = 2


class Style(Record):
    """The team's look, with its files' contents, so that rendering again needs no other file."""

    paper: Literal["A4", "Letter"] = "A4"
    logo: Annotated[str, Field(pattern=r"^data:image/[a-z+]+;base64,[\w+/=]+$")] | None = None
    accent: Annotated[str, Field(pattern=r"^#[0-9a-f]{6}$")] = "#1f5c8b"
    footer: str | None = None
    css: str | None = None
    templates: Mapping[str, str] = {}
    sections: tuple[Section, ...] | None = None
    brief: bool = False
    sign_off: tuple[str, ...] = ()
    # The author's Markdown, for the head of each section.
    commentary: Mapping[Section, str] = {}


class Results(Record):
    format: Literal[2] = 2
    # Marks each output as mkreport's own, and says which inputs it was built from.
    stamp: Annotated[str, Field(pattern=r"^mkreport-[0-9a-f]{32}-(pass|fail)$")]
    name: str
    title: str | None
    description: str | None
    created: AwareDatetime
    command: str | None
    versions: Mapping[str, str]
    task: Task
    data: Data
    protocol: Protocol
    models: Mapping[str, Model]
    scores: Mapping[str, Mapping[Stage, Mapping[str, Score | Undefined]]]
    comparison: Comparison
    findings: tuple[Finding, ...] = ()
    checks: tuple[Check, ...] = ()
    gates: tuple[GateResult, ...] = ()
    changes: Changes | None = None
    stability: Stability | None = None
    fairness: tuple[Fairness, ...] = ()
    # The model behind `fit`, `segments`, `worked` and importance: the one in use or, when that is
    # the baseline, its best rival.
    examined: str
    fit: Annotated[RegressionFit | ClassificationFit, Field(discriminator="task")]
    decision: Decision | None = None
    segments: tuple[Segment, ...]
    drivers: Drivers | None
    pruning: Pruning | None
    worked: Worked
    profile: Profile
    # Of the examined model's held-out predictions, for later runs to compare with.
    score_distribution: Distribution | None = None
    style: Style = Style()

    @model_validator(mode="after")
    def _verdict_has_scores(self) -> Self:
        comparison = self.comparison
        if undescribed := self.scores.keys() - self.models.keys():
            raise ValueError(f"the model {min(undescribed)!r} has scores but no description")
        named = (self.examined, comparison.best, comparison.recommended, comparison.in_use)
        for model in (BASELINE, *named):
            if self.score(model, comparison.metric, comparison.stage) is None:
                raise ValueError(f"the model {model!r} has no {comparison.metric} score")
        return self

    @model_validator(mode="after")
    def _rows_agree(self) -> Self:
        summaries = filter(None, (*self.profile.distributions.values(), self.score_distribution))
        if any(summary.rows > self.data.rows_used for summary in summaries):
            raise ValueError("a column has more rows than the table")
        return self

    @property
    def headline_stage(self) -> Stage:
        """The stage of the headline error and the gates: the holdout, if there is one."""
        return "test" if "test" in self.scores[BASELINE] else "cv"

    @property
    def ranked_models(self) -> list[str]:
        """Those that the comparison ranks, simplest first: all but the last value."""
        comparison = self.comparison
        return [key for key in self.scores if key in (comparison.best, *comparison.shortfalls)]

    @property
    def fitted_here(self) -> list[str]:
        """The models that learnt from this table, but for the yardsticks."""
        return [
            key
            for key, model in self.models.items()
            if model.kind not in YARDSTICKS and not model.was_made_elsewhere
        ]

    @property
    def gates_hold(self) -> bool:
        return all(gate.passed for gate in self.gates)

    def has_labels(self, model: str) -> bool:
        """A score predicts no class until a decision cuts it."""
        return self.decision is not None or not self.models[model].is_score

    def score(self, model: str, metric: str, stage: Stage | None = None) -> Score | None:
        """A score at `stage` (default: the headline stage), or None if there is none."""
        score = self.scores.get(model, {}).get(stage or self.headline_stage, {}).get(metric)
        return score if isinstance(score, Score) else None

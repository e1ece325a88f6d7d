"""The root record, which holds every section's own, and the style to render it in."""

from collections.abc import Mapping
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from mkreport.catalog import BASELINE, BASELINES, Stage
from mkreport.plan.record import PlanRecord
from mkreport.record import Check, Finding, NoteFinding, Record, Score, Undefined, WarningFinding
from mkreport.results.data import Data, Distribution
from mkreport.results.scores import Comparison, Model, Protocol
from mkreport.sections import Section, modules_named
from mkreport.sections.changes.record import Changes, Saved, Settings
from mkreport.sections.data.record import Profile
from mkreport.sections.decision.record import Decision
from mkreport.sections.drivers.record import Drivers
from mkreport.sections.fairness.record import Fairness
from mkreport.sections.fit.record import ClassificationFit, CountFit, RegressionFit, Segment
from mkreport.sections.follow_up.record import RiskCurves
from mkreport.sections.metrics.record import Worked
from mkreport.sections.prediction.record import Prediction
from mkreport.sections.series.record import Series
from mkreport.sections.stability.record import Stability
from mkreport.sections.summary.record import GateResult, Judgements, Verdict
from mkreport.sections.tree.record import Pruning
from mkreport.tasks import TASKS, task_for
from mkreport.tasks.task import Task

FORMAT = 3


if TYPE_CHECKING:
    AnyFinding = Finding
else:
    list(modules_named("record"))  # each section declares its own findings
    _KINDS = (*WarningFinding.__subclasses__(), *NoteFinding.__subclasses__())
    AnyFinding = Annotated[reduce(or_, _KINDS), Field(discriminator="code")]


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
    # Whether the results were allowed to hold single rows' values.
    show_rows: bool = False
    # The author's Markdown, for the head of each section.
    commentary: Mapping[Section, str] = {}


class Results(Record):
    format: Literal[3] = 3
    # Marks each output as mkreport's own, and says which inputs it was built from.
    stamp: Annotated[str, Field(pattern=r"^mkreport-[0-9a-f]{32}-(pass|fail)$")]
    name: str
    title: str | None
    description: str | None
    created: AwareDatetime
    command: str | None
    versions: Mapping[str, str]
    task: str
    data: Data
    plan: PlanRecord
    protocol: Protocol
    # None in formats 1 and 2.
    settings: Settings | None = None
    models: Mapping[str, Model]
    scores: Mapping[str, Mapping[Stage, Mapping[str, Score | Undefined]]]
    comparison: Comparison
    verdict: Verdict
    judgements: Judgements = Judgements()
    findings: tuple[AnyFinding, ...] = ()
    checks: tuple[Check, ...] = ()
    gates: tuple[GateResult, ...] = ()
    changes: Changes | None = None
    stability: Stability | None = None
    fairness: tuple[Fairness, ...] = ()
    # The model behind `fit`, `segments`, `worked` and importance: the one in use or, when that is
    # the baseline, its best rival.
    examined: str
    fit: Annotated[RegressionFit | ClassificationFit | CountFit, Field(discriminator="task")]
    decision: Decision | None = None
    series: Series | None = None
    follow_up: RiskCurves | None = None
    prediction: Prediction | None = None
    segments: tuple[Segment, ...]
    drivers: Drivers | None
    pruning: Pruning | None
    worked: Worked
    profile: Profile
    # Of the examined model's held-out predictions, for later runs to compare with.
    score_distribution: Distribution | None = None
    # Where the source was a saved model.
    saved: Saved | None = None
    style: Style = Style()

    @model_validator(mode="after")
    def _verdict_has_scores(self) -> Self:
        comparison = self.comparison
        classes = self.data.classes
        if not any(task.name == self.task and task.has_classes(len(classes)) for task in TASKS):
            raise ValueError(f"the task {self.task!r} does not suit the target")
        if self.data.positive not in (classes if len(classes) == 2 else (None,)):
            raise ValueError("the positive class is not one of two")
        if undescribed := self.scores.keys() - self.models.keys():
            raise ValueError(f"the model {min(undescribed)!r} has scores but no description")
        named = (self.examined, comparison.best, comparison.recommended, comparison.in_use)
        for model in (BASELINE, self.verdict.model, *named):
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
    def kind(self) -> Task:
        """The kind of target, with its classes."""
        classes, positive = self.data.classes, self.data.positive
        return task_for(self.task, classes, None if positive is None else classes.index(positive))

    @property
    def rivals(self) -> list[str]:
        """The ranked models, but for the baseline and the examined one."""
        return [key for key in self.ranked_models if key not in (BASELINE, self.examined)]

    @property
    def headline_stage(self) -> Stage:
        """The stage of the headline error and the gates: the holdout, if there is one."""
        return "test" if "test" in self.scores[BASELINE] else "cv"

    @property
    def ranked_models(self) -> list[str]:
        """Those that the comparison ranks, simplest first: outside a series, not the last value."""
        comparison = self.comparison
        return [key for key in self.scores if key in (comparison.best, *comparison.shortfalls)]

    @property
    def fitted_here(self) -> list[str]:
        """The models that learnt from this table, but for the yardsticks."""
        return [
            key
            for key, model in self.models.items()
            if model.kind not in BASELINES and not model.was_made_elsewhere
        ]

    @property
    def is_list_alone(self) -> bool:
        """Whether a saved model predicted new rows, and nothing was scored."""
        return self.saved is not None and not self.saved.is_tested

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

    def compared_value(self, model: str, metric: str | None = None) -> float:
        """A score that is known to be defined, at the comparison's stage (default: its metric)."""
        score = self.score(model, metric or self.comparison.metric, self.comparison.stage)
        assert score is not None
        return score.value

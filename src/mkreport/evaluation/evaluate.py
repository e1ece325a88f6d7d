"""Every model fitted on the same splits, scored, and compared."""

from dataclasses import dataclass, replace
from pathlib import Path

from mkreport.catalog import Stage
from mkreport.catalog.models import BASELINE, BUILT_INS, LAST_VALUE, YARDSTICKS
from mkreport.dataset.dataset import Dataset, Predictions
from mkreport.errors import MkreportError, suggestion
from mkreport.evaluation.comparison import (
    against_last_value,
    checked_on_holdout,
    compare,
    with_used,
)
from mkreport.evaluation.contenders import Contender, contenders_for
from mkreport.evaluation.default_set import default_set
from mkreport.evaluation.fitting import Fits, fit_all
from mkreport.evaluation.incumbent import incumbent_of, keeping
from mkreport.evaluation.metric_choice import metrics_for, ranking_metric
from mkreport.evaluation.scoring import Assessment, Scorer
from mkreport.evaluation.splits import Design, design_for
from mkreport.evaluation.workers import cluster
from mkreport.models.encoder import check_encoded_size
from mkreport.models.setup import Setup
from mkreport.progress import Progress
from mkreport.results.report import Results
from mkreport.results.scores import Comparison
from mkreport.spec.gates import parse_gate
from mkreport.spec.schema import ModelSpec, Spec


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`contenders` is simplest first, and `assessed` leaves out those that failed."""

    design: Design
    contenders: dict[str, Contender]
    fits: dict[str, Fits]
    assessed: dict[str, dict[Stage, Assessment]]
    comparison: Comparison

    def held_out(self, model: str) -> Assessment:
        """The model at the headline stage: on the holdout, if there is one."""
        return self.assessed[model]["test" if "test" in self.assessed[BASELINE] else "cv"]

    def against_last_value(self, model: str) -> Comparison:
        """The comparison, with the model's lead over the last value if that took part."""
        if LAST_VALUE not in self.assessed or self.contenders[LAST_VALUE].kind != LAST_VALUE:
            return self.comparison
        own, last = (self.assessed[key][self.comparison.stage] for key in (model, LAST_VALUE))
        return against_last_value(self.comparison, own, last)


def setup_for(spec: Spec, dataset: Dataset) -> Setup:
    return Setup(
        rows=len(dataset.target),
        class_count=dataset.class_count,
        positive=dataset.positive,
        seed=spec.evaluation.seed,
        pruning=spec.pruning,
        rule=dataset.rule,
    )


def compare_models(
    spec: Spec,
    dataset: Dataset,
    progress: Progress,
    folder: Path | None = None,
    scheduler: str | None = None,
    earlier: Results | None = None,
) -> Evaluation:
    """`folder` is where the spec's own modules lie, and `earlier` the run to compare with."""
    gates = [parse_gate(expression) for expression in spec.gates.require]
    is_review = spec.has_fitted_models or any(
        given.has_ranking for given in dataset.supplied.values()
    )
    metrics = metrics_for(spec.evaluation, dataset, [gate.metric for gate in gates], is_review)
    design = design_for(dataset, spec.evaluation, spec.fits_models, spec.has_fitted_models)
    models, by_default = spec.models, not (spec.models or dataset.supplied)
    if by_default:
        defaults = default_set(dataset, design.final.train)
        models = dict.fromkeys(defaults.keys, ModelSpec())
        protocol = design.protocol.model_copy(update={"left_out": defaults.left_out})
        design = replace(design, protocol=protocol)
    use = spec.evaluation.use
    if use in BUILT_INS and use not in dataset.supplied and spec.fits_models:
        models = {**models, use: models.get(use, ModelSpec())}
    contenders = contenders_for(models, dataset, setup_for(spec, dataset), folder, by_default)
    keys = [contender.key for contender in contenders]
    if use is not None and use not in keys:
        raise MkreportError(f"--use {use!r} names no model of this report. {suggestion(use, keys)}")
    for gate in gates:
        if gate.model is not None and gate.model not in keys:
            raise MkreportError(
                f"the gate {gate.expression!r} names no model of this report. "
                f"{suggestion(gate.model, keys)}"
            )
    if spec.fits_models:
        check_encoded_size(dataset.features, len(dataset.target))
    with cluster(scheduler if spec.fits_models else None, dataset):
        fits = fit_all(dataset, contenders, design, progress)

    progress.stage("Scoring")
    if use is not None and (failure := fits[use].failure):
        raise MkreportError(f"the model {use!r} that --use names failed ({failure}).")
    scorer = Scorer(dataset, design, metrics)
    assessed = {
        c.key: scorer.assess(fits[c.key], _made_elsewhere(c, fits[c.key], dataset, design))
        for c in contenders
        if fits[c.key].failure is None
    }
    if all(c.kind in YARDSTICKS for c in contenders if c.key in assessed):
        failures = "; ".join(f"{key!r} ({fit.failure})" for key, fit in fits.items() if fit.failure)
        raise MkreportError(f"every model failed: {failures}.")
    stage: Stage = "cv" if design.rounds else "test"
    ranked = {
        c.key: assessed[c.key] for c in contenders if c.key in assessed and c.kind != LAST_VALUE
    }
    compared = {key: stages[stage] for key, stages in ranked.items()}
    # The built-ins learn the same accidents from the same rows, so together they count as one.
    tries = len({c.key if c.kind not in BUILT_INS else "" for c in contenders if c.key != BASELINE})
    metric = ranking_metric(spec.evaluation, [s for a in compared.values() for s in a.scored])
    comparison = compare(compared, metric, stage, tries)
    comparison = keeping(incumbent_of(earlier, dataset.summary), comparison, compared, tries)
    if use is not None:
        comparison = with_used(comparison, compared, use)
    if design.rounds and design.protocol.has_holdout:
        comparison = checked_on_holdout(comparison, {k: a["test"] for k, a in ranked.items()})
    return Evaluation(design, {c.key: c for c in contenders}, fits, assessed, comparison)


def _made_elsewhere(
    contender: Contender, fits: Fits, dataset: Dataset, design: Design
) -> Predictions | None:
    """Its predictions of every row. With a holdout, a fitted model needs none."""
    if contender.came_fitted == "frozen" and not design.protocol.has_holdout:
        return fits.final.in_sample
    return dataset.supplied.get(contender.column)

"""The steps of a build that save a model, or that use a saved one as their source."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mkreport.catalog import SAVED
from mkreport.errors import MkreportError
from mkreport.model_file import SUFFIX
from mkreport.progress import Progress
from mkreport.publish.files import Destination, locked
from mkreport.publish.marks import with_zip_comment
from mkreport.results.report import Results
from mkreport.spec.locations import is_database
from mkreport.spec.saved import saved_settings
from mkreport.spec.schema import ModelSpec, Spec
from mkreport.spec.sources import Job
from mkreport.spec.validation import validate

if TYPE_CHECKING:
    from mkreport.predict.exports import Exports
    from mkreport.predict.new_table import NewTable
    from mkreport.predict.saving import SavedModel


def model_output(exports: Exports, progress: Progress) -> dict[str, bytes]:
    """The model's file if the spec asks for it. One that failed a gate replaces no earlier one."""
    if not exports.spec.data.save_model:
        return {}
    if not exports.results.gates_hold:
        progress.notice("a gate failed, so the model was not saved.")
        return {}
    progress.stage("Saving the model")
    return {"model": with_zip_comment(exports.model_file(), exports.results.stamp)}


def save_model(exports: Exports, path: Path) -> None:
    if path.suffix != SUFFIX:
        raise MkreportError(f"a saved model's name must end in {SUFFIX}; got {path.name!r}.")
    content = with_zip_comment(exports.model_file(), exports.results.stamp)
    with locked(path.parent, path.stem, Progress()):
        destination = Destination(path.parent, path.stem, ["model"], exports.inputs)
        destination.write({"model": content}, exports.results.stamp, {})


def load_model(path: Path) -> Exports:
    from mkreport.predict.exports import Exports
    from mkreport.predict.saving import read_model

    spec, saved = validate(saved_settings(path)), read_model(path)
    return Exports(None, _holding(spec, saved), saved.results, None)


def _holding(spec: Spec, saved: SavedModel) -> Spec:
    model = ModelSpec.model_construct(kind=SAVED, estimator=saved, fitted=True)
    return spec.model_copy(update={"models": {SAVED: model}})


def on_test_table(job: Job) -> Job:
    """The table that a saved model is tested on becomes the job's own."""
    test = job.spec.data.test
    if job.model_file is None or test is None:
        return job
    places = {"path": None, "test": None, "database" if is_database(test) else "path": test}
    spec = job.spec.model_copy(update={"data": job.spec.data.model_copy(update=places)})
    frames = dict(job.second_frames)
    return replace(job, spec=spec, frame=frames.pop("test", None), second_frames=frames)


def with_model(job: Job) -> Job:
    """The saved model becomes the spec's only one, under this job's decision and `keep`."""
    from mkreport.dataset.decision import rule_for
    from mkreport.predict.saving import read_model

    assert job.model_file is not None
    try:
        saved = read_model(job.model_file)
    except MkreportError as error:
        named = f"{job.model_file.name}: " if job.spec_file else ""
        raise MkreportError(f"{named}{error}") from error
    spec, fitted = job.spec, saved.fitted
    cost, benefit = spec.decision.cost, spec.decision.benefit
    fitted = replace(
        fitted,
        rule=rule_for(spec, fitted.task, fitted.layout.target, {}),
        prices=None if cost is None or benefit is None else (cost, benefit),
        kept=(*fitted.kept, *spec.data.keep),
    )
    fitted.estimator.model_.rule = fitted.rule
    return replace(job, spec=_holding(spec, replace(saved, fitted=fitted)))


def listed(
    spec: Spec, new: NewTable, identity: Mapping[str, Any], progress: Progress, jobs: int | None
) -> Exports:
    """The saving report's results, with this list's record and this build's identity."""
    from mkreport.predict.exports import Exports
    from mkreport.predict.listing import Listing
    from mkreport.sections.changes.checks import new_rows_differ

    progress.stage("Predicting")
    listing = Listing.of(spec.saved_model.fitted, new, progress, jobs)
    approved: Results = spec.saved_model.results
    record = listing.record()
    # The saving report's profile has no level of a column that names people or things.
    named = {name for name, found in approved.profile.distributions.items() if found.level_counts}
    moved = tuple(
        column
        if column.name in named or not any(part.label for part in column.bins)
        else column.model_copy(update={"bins": ()})
        for column in record.moved
    )
    record = record.model_copy(update={"moved": moved, "unit": spec.decision.unit})
    results = approved.model_copy(update={**identity, "prediction": record})
    results = results.model_copy(update={"findings": tuple(new_rows_differ(results) or ())})
    return Exports(None, spec, results, jobs, listing)

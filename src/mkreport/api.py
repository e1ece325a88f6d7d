"""The Python API. Importing it loads no scientific library."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from mkreport.errors import MkreportError
from mkreport.progress import Progress, library_warnings_to
from mkreport.report import Model, Report

if TYPE_CHECKING:
    import pandas as pd


__all__ = ["Report", "analyze", "load", "load_model"]


def analyze(
    source: pd.DataFrame | str | os.PathLike[str] | Any = None,
    *,
    target: str | None = None,
    features: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    keep: Sequence[str] | None = None,
    task: str | None = None,
    positive: str | int | bool | None = None,
    weight: str | None = None,
    frequency: str | None = None,
    exposure: str | None = None,
    duration: str | None = None,
    horizon: float | None = None,
    drop_incomplete: bool | None = None,
    predictions: Sequence[str] | None = None,
    reverse: Sequence[str] | None = None,
    segments: Sequence[str] | None = None,
    protected: Sequence[str] | None = None,
    test: pd.DataFrame | str | os.PathLike[str] | Any = None,
    predict: pd.DataFrame | str | os.PathLike[str] | Any = None,
    save_model: bool | None = None,
    database: str | None = None,
    query: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    skip_lines: Sequence[int] | None = None,
    header: bool | None = None,
    sheet: str | int | None = None,
    na: Sequence[str | float] | None = None,
    date_format: str | None = None,
    merge_labels: bool | None = None,
    observations: str | None = None,
    cases: str | None = None,
    credit: str | None = None,
    metric: str | None = None,
    use: str | None = None,
    extra_metrics: Sequence[str] | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    seed: int | None = None,
    stratify: bool | None = None,
    holdout: float | Mapping[str, Any] | None = None,
    split: Literal["auto", "random", "blocks"] | None = None,
    group: str | None = None,
    time: str | None = None,
    series: str | None = None,
    ahead: int | None = None,
    name: str | None = None,
    title: str | None = None,
    description: str | None = None,
    columns: Mapping[str, Mapping[str, Any]] | None = None,
    pruning: Mapping[str, Any] | None = None,
    decision: Mapping[str, float | str] | None = None,
    style: Mapping[str, Any] | None = None,
    brief: bool | None = None,
    sign_off: Sequence[str] | None = None,
    show_rows: bool | None = None,
    commentary: Mapping[str, str | Mapping[str, str | os.PathLike[str]]] | None = None,
    gates: Sequence[str] | Mapping[str, Sequence[str]] | None = None,
    reference: str | os.PathLike[str] | None = None,
    models: Sequence[str] | Mapping[str, Any] | None = None,
    jobs: int | None = None,
) -> Report:
    """Compare models on a table, and return the report. Nothing is printed or written.

    Each option is a key of a spec, and overrides the source's spec if it has one. None leaves the
    default.

    Args:
        source: A pandas or Polars DataFrame, the path of a table, a folder or a spec, a pattern,
            a database URL, an example's name, or a saved model with `test` or `predict`.
        target: The column to predict.
        features: The columns to predict from. Default: every usable one.
        exclude: Columns to leave out.
        keep: Columns that the plan must use as they stand.
        task: "regression", "classification" or "count". Default: inferred from the target.
        positive: The positive class of a two-class target.
        weight: A column of sampling weights: a row is one observation that stands for more.
        frequency: A column that says how many observations a row is.
        exposure: A column with the time or size at risk, for a count or an amount.
        duration: A column of follow-up times; the target says whether each ended in the event.
        horizon: Predict the event by this time. Default: a round time near the median.
        drop_incomplete: Drop rows with a gap in any column. Default: False.
        predictions: Columns that hold predictions made elsewhere.
        reverse: Those of them whose lower values mean the positive class.
        segments: Columns whose groups are scored separately.
        protected: Columns between whose groups treatment is compared. They are not features.
        test: A second table, as a DataFrame or a path, that is scored as the holdout.
        predict: A table of new rows, for `Report.save` to write with their predictions.
        save_model: Have `Report.save` write the examined model too, as `NAME.model`.
        database: A database URL, in place of `source` or of its spec's own.
        query: The rows to read from a database. Default: the one table that has the target.
        sep: A file's field separator. Default: detected.
        decimal: The decimal mark, "." or ",". Default: detected.
        thousands: The thousands mark. Default: detected.
        encoding: A file's encoding, needed unless it is UTF-8, UTF-16 or cp1252.
        skip_rows: The number of lines above the header. Default: detected.
        skip_lines: Lines to ignore, by number; -1 is the last.
        header: Whether the table has a row of column names. Default: True.
        sheet: A workbook's sheet, by name or by number from 1.
        na: More values that mean a gap.
        date_format: The format of dates, such as "%d/%m/%Y".
        merge_labels: Join spellings even in a column whose kind is "category". Default: False.
        observations: What the rows are, in the plural, such as "patients".
        cases: What the positive rows are, in the plural, such as "leavers".
        credit: Where the data comes from.
        metric: The metric that ranks the models. Default: "rmse" or "brier".
        use: The model to examine, gate and predict with. Default: the recommended one.
        extra_metrics: Metrics that are shown only on request, such as "mape_centered".
        folds: Cross-validation folds. Default: 5.
        repeats: Rounds of folds. Default: 3, and fewer as rows grow.
        seed: Fixes every random choice. Default: 0.
        stratify: Keep the class shares in every split. Default: True.
        holdout: A fraction of rows to score once, or {"column": "split", "value": "test"}.
        split: "random", or "blocks" of neighbouring rows. Default: "auto", as the rows need.
        group: Rows that share a value of this column stay on one side of each split.
        time: Train on the past and score the future, by this column.
        series: The column of the units that the rows follow through `time`.
        ahead: How many periods ahead a series is tested and, without `predict`, forecast.
        name: The name of the files that `Report.save` writes. Default: the source's, or "report".
        title: The report's title.
        description: Plain text, shown under the title.
        columns: A "label", "unit", "kind" or "na" per column, as in {"price": {"unit": "€"}}.
        pruning: How the tree is grown and pruned, as in {"select": "one-se"}.
        decision: Whom to flag, for two classes: a "threshold", a "capacity" such as 500 or "10%",
            or a "cost" and a "benefit" with their "unit".
        style: The report's look, as in {"paper": "Letter", "accent": "#1f5c8b"}.
        brief: At most two pages, for stakeholders. Default: False.
        sign_off: Roles that sign the report, such as ["Prepared by", "Approved by"].
        show_rows: Let the report show single rows' values, rare levels and cells. Default: False.
        commentary: Markdown for the head of a section, as in {"fit": "We accept this."} or
            {"fit": {"path": "notes.md"}}.
        gates: Conditions such as "r2 >= 0.4". One that fails raises nothing: see `results.gates`.
        reference: Saved results to compare the scores and the columns with.
        models: A list of built-in keys, such as ["ols", "tree"], or a mapping from names to keys
            and scikit-learn estimators. Estimators are cloned and fitted, but one that is wrapped
            in a `FrozenEstimator` is scored as it is.
        jobs: Cores to use. Default: all available.

    Raises:
        MkreportError: For every expected failure, with its cause and the fix.

    Example:
        >>> report = analyze("diabetes", models=["ols"])
        >>> report.results.verdict.model
        'ols'
    """
    given = {key: value for key, value in locals().items() if value is not None}
    given.pop("source", None)
    if given.pop("jobs", None) is not None and not (isinstance(jobs, int) and jobs >= 1):
        raise MkreportError(f"jobs must be a whole number from 1; got {jobs!r}.")
    with library_warnings_to(Progress()):
        from mkreport.analysis import compute
        from mkreport.spec.locations import is_results
        from mkreport.spec.schema import SECOND_TABLES
        from mkreport.spec.sources import job_for, job_for_frame, nested
        from mkreport.spec.validation import check_gates_without_past

        source = database if source is None else source
        tables = {key: given.pop(key) for key in SECOND_TABLES if key in given}
        frames = {key: t for key, t in tables.items() if not isinstance(t, str | os.PathLike)}
        given |= {key: "DataFrame" if key in frames else os.fspath(t) for key, t in tables.items()}
        if not isinstance(source, str | os.PathLike):
            job = job_for_frame(source, nested(given))
        elif is_results(os.fspath(source)):
            raise MkreportError(f"{os.fspath(source)}: open saved results with mkreport.load.")
        else:
            job = job_for(os.fspath(source), nested(given))
        if job.reference_file is None:
            check_gates_without_past(
                job.spec, "Give `reference`: only the command keeps a history."
            )
        exports = compute(replace(job, second_frames=frames), jobs)
        scored = frames.get("test") if job.spec.data.test else job.frame
        return Report(exports.results, exports, getattr(scored, "index", None))


def load(path: str | os.PathLike[str]) -> Report:
    """Open a saved results file. No data is read, and nothing is fitted."""
    with library_warnings_to(Progress()):
        from mkreport.results.storage import read_results

        try:
            return Report(read_results(Path(path)))
        except MkreportError as error:
            raise MkreportError(f"{os.fspath(path)}: {error}") from error


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a model that `--save-model` or `Report.save_model` wrote. Nothing in it is run."""
    with library_warnings_to(Progress()):
        from mkreport.saved_jobs import load_model

        try:
            return Model(load_model(Path(path)))
        except MkreportError as error:
            raise MkreportError(f"{os.fspath(path)}: {error}") from error

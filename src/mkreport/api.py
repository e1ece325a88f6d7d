"""The Python API. Importing it loads no scientific library."""

from __future__ import annotations

import html
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from mkreport.errors import MkreportError
from mkreport.progress import Progress, library_warnings_to

if TYPE_CHECKING:
    import pandas as pd

    from mkreport.results.report import Results

__all__ = ["Report", "analyze", "load"]

Format = Literal["html", "pdf", "json"]
_SCORE_COLUMNS = ("model", "stage", "metric", "value", "low", "high", "reason")


class Report:
    """A finished analysis. Get one from `analyze` or `load`."""

    def __init__(self, results: Results) -> None:
        self._results = results

    @property
    def results(self) -> Results:
        """Everything in the report, typed and frozen, with the same fields as its JSON."""
        return self._results

    @property
    def scores(self) -> pd.DataFrame:
        """One row per model, stage and metric: `value`, `low`, `high`, or a `reason` why none."""
        import pandas as pd

        rows = [
            {"model": model, "stage": stage, "metric": metric, **score.model_dump()}
            for model, stages in self._results.scores.items()
            for stage, scores in stages.items()
            for metric, score in scores.items()
        ]
        frame = pd.DataFrame(rows, columns=_SCORE_COLUMNS)
        return frame.astype({"value": float, "low": float, "high": float})

    def to_html(self) -> str:
        """The report as one self-contained page."""
        return self._rendered("html").decode()

    def to_pdf(self) -> bytes:
        """The report as a PDF. This needs the Pango library."""
        return self._rendered("pdf")

    def save(
        self,
        folder: str | os.PathLike[str] = "reports",
        *,
        formats: Sequence[Format] = ("html", "pdf", "json"),
    ) -> list[Path]:
        """Write `NAME.html`, `NAME.pdf` and `NAME.json` into the folder, and return their paths."""
        with library_warnings_to(Progress()):
            from mkreport.build import FORMATS, Run, save
            from mkreport.spec.sources import report_name

            wanted = [formats] if isinstance(formats, str) else list(formats)
            if not wanted or set(wanted) - set(FORMATS):
                raise MkreportError(f"formats must be among {FORMATS}; got {formats!r}.")
            name = report_name(self._results.name)
            built = save(self._results, name, Run(Path(folder), wanted))
        if built.shortfall:
            raise MkreportError(built.shortfall)
        return built.paths

    def _rendered(self, kind: Format) -> bytes:
        with library_warnings_to(Progress()):
            from mkreport.render.press import Press

            return Press().render(self._results, [kind], Progress())[kind]

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles apart from the notebook's. In it, a link to "#part"
        # would otherwise lead to the notebook's own address.
        page = self.to_html().replace("<title>", '<base href="about:srcdoc"><title>', 1)
        return (
            f'<iframe title="Model report" sandbox srcdoc="{html.escape(page)}" '
            'style="width:100%;height:48rem;border:1px solid #d5dade"></iframe>'
        )

    def __repr__(self) -> str:
        results = self._results
        return f"<Report {results.name!r}: recommends {results.comparison.recommended!r}>"


def analyze(
    source: pd.DataFrame | str | os.PathLike[str] | Any,
    *,
    target: str | None = None,
    features: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    task: Literal["regression", "classification"] | None = None,
    positive: str | int | bool | None = None,
    drop_incomplete: bool | None = None,
    predictions: Sequence[str] | None = None,
    segments: Sequence[str] | None = None,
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
    credit: str | None = None,
    metric: str | None = None,
    extra_metrics: Sequence[str] | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    seed: int | None = None,
    stratify: bool | None = None,
    holdout: float | Mapping[str, Any] | None = None,
    group: str | None = None,
    time: str | None = None,
    name: str | None = None,
    title: str | None = None,
    description: str | None = None,
    columns: Mapping[str, Mapping[str, str]] | None = None,
    pruning: Mapping[str, Any] | None = None,
    style: Mapping[str, Any] | None = None,
    gates: Sequence[str] | Mapping[str, Sequence[str]] | None = None,
    models: Sequence[str] | Mapping[str, Any] | None = None,
    jobs: int | None = None,
) -> Report:
    """Compare models on a table, and return the report. Nothing is printed or written.

    `source` is a pandas or Polars DataFrame, the path of a table or a spec, or an example's name.
    The other arguments are a spec's keys, and override the source's spec if it has one. `models`
    lists built-in keys, or maps names to built-in keys or scikit-learn estimators, which are
    cloned. Every expected failure raises `MkreportError`.
    """
    given = {key: value for key, value in locals().items() if value is not None}
    given.pop("source", None)
    if given.pop("jobs", None) is not None and not (isinstance(jobs, int) and jobs >= 1):
        raise MkreportError(f"jobs must be a whole number from 1; got {jobs!r}.")
    with library_warnings_to(Progress()):
        from mkreport.build import Run, compute
        from mkreport.spec.overrides import nested
        from mkreport.spec.sources import is_results, job_for, job_for_frame

        if not isinstance(source, str | os.PathLike):
            job = job_for_frame(source, nested(given))
        elif is_results(os.fspath(source)):
            raise MkreportError(f"{os.fspath(source)}: open saved results with mkreport.load.")
        else:
            job = job_for(os.fspath(source), nested(given))
        if "not_worse" in job.spec.gates.require:
            raise MkreportError(
                "the gate 'not_worse' needs a history, which only the command line keeps."
            )
        return Report(compute(job, Run(jobs=jobs)))


def load(path: str | os.PathLike[str]) -> Report:
    """Open a saved results file. No data is read, and nothing is fitted."""
    with library_warnings_to(Progress()):
        from mkreport.results.storage import read_results

        try:
            return Report(read_results(Path(path)))
        except MkreportError as error:
            raise MkreportError(f"{os.fspath(path)}: {error}") from error

"""What the Python API returns: a report, and a saved model."""

from __future__ import annotations

import html
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mkreport.errors import MkreportError, listing
from mkreport.progress import Progress, library_warnings_to
from mkreport.publish import outputs

if TYPE_CHECKING:
    import pandas as pd

    from mkreport.predict.exports import Exports
    from mkreport.results.report import Results

_SCORE_COLUMNS = ("model", "stage", "metric", "value", "low", "high", "reason")


class Report:
    """A finished analysis. Get one from `analyze` or `load`."""

    def __init__(
        self, results: Results, _exports: Exports | None = None, _index: Any = None
    ) -> None:
        self._results, self._exports, self._index = results, _exports, _index

    def __reduce__(self) -> tuple[type[Report], tuple[Results]]:
        # A pickled report holds what a saved one does: no row, and no estimator.
        return type(self), (self._results,)

    def __deepcopy__(self, memo: object = None) -> Report:
        return type(self)(self._results, self._exports, self._index)

    __copy__ = __deepcopy__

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

    @property
    def figures(self) -> dict[str, str]:
        """Each figure's SVG text, by the name that `-f figures` gives its file."""
        with library_warnings_to(Progress()):
            from mkreport.document.document import Document

            return Document(self._results).figures()

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table, with unrounded numbers, by the name that `-f figures` gives its file."""
        import pandas as pd

        from mkreport.document.tables import tables_of

        return {name: pd.DataFrame(lines) for name, lines in tables_of(self._results).items()}

    @property
    def model(self) -> Any:
        """The examined model, fitted on every usable row: a scikit-learn estimator.

        It takes a DataFrame as raw as the training table was, and it can be pickled.
        """
        with library_warnings_to(Progress()):
            return self._fitted().fitted.estimator

    @property
    def rows(self) -> pd.DataFrame:
        """Each scored row's held-out prediction, on the index of the frame that it came from."""
        with library_warnings_to(Progress()):
            return self._fitted().rows(self._index)

    def predict(self, new: pd.DataFrame | str | os.PathLike[str] | Any) -> pd.DataFrame:
        """Predictions for new rows, with ranges or probabilities, reasons and cautions.

        `new` is a DataFrame, whose index the result has, or a path. A decision's capacity applies
        to these rows together.
        """
        with library_warnings_to(Progress()):
            return self._fitted().predictions(new)

    def save_model(self, path: str | os.PathLike[str]) -> Path:
        """Write the examined model, fitted on every usable row, to a file that ends in `.model`.

        `load_model` opens it, and so does the command. Only a built-in model can be saved.
        """
        with library_warnings_to(Progress()):
            from mkreport.saved_jobs import save_model

            save_model(self._fitted(), Path(path))
        return Path(path)

    def _fitted(self) -> Exports:
        if self._exports is None:
            raise MkreportError(
                "this report was loaded from saved results, which hold no model and no rows. Run "
                "mkreport.analyze on the table again."
            )
        return self._exports

    def to_html(self) -> str:
        """The report as one self-contained page."""
        return self._rendered("html").decode()

    def to_pdf(self) -> bytes:
        """The report as a PDF. This needs the Pango library."""
        return self._rendered("pdf")

    def to_docx(self) -> bytes:
        """The report as a Word file, for editing."""
        return self._rendered("docx")

    def save(
        self,
        folder: str | os.PathLike[str] = "reports",
        *,
        formats: Sequence[str] = outputs.DEFAULT_FORMATS,
    ) -> list[Path]:
        """Write `NAME.html` and the other formats into the folder, and return their paths.

        With `predict`, `NAME-predictions.csv` is among them.
        """
        with library_warnings_to(Progress()):
            from mkreport.build import Run, save
            from mkreport.spec.sources import report_name

            wanted = [formats] if isinstance(formats, str) else list(formats)
            known = outputs.formats()
            if not wanted or set(wanted) - set(known):
                raise MkreportError(f"formats must be among {listing(known)}; got {formats!r}.")
            name = report_name(self._results.name)
            built = save(self._results, name, Run(Path(folder), wanted), exports=self._exports)
        if built.shortfall:
            raise MkreportError(built.shortfall)
        return built.paths

    def _rendered(self, kind: str) -> bytes:
        with library_warnings_to(Progress()):
            from mkreport.publish.outputs import Renderer

            return Renderer().render(self._results, [kind], Progress())[kind]

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles apart from the notebook's. In it, a link to "#part"
        # would otherwise lead to the notebook's own address.
        page = self.to_html().replace("<title>", '<base href="about:srcdoc"><title>', 1)
        return (
            f'<iframe title="Model report" sandbox srcdoc="{html.escape(page)}" '
            'style="width:100%;height:48rem;border:1px solid #d5dade"></iframe>'
        )

    def __repr__(self) -> str:
        name, verdict = self._results.name, self._results.verdict
        said = {
            "use": f"recommends {verdict.model!r}",
            "poor": f"{verdict.model!r} beats the baseline, but is a poor model",
            "no_gain": f"{verdict.model!r} was not shown to beat the baseline",
            "withheld": f"the recommendation is withheld ({verdict.reason})",
        }
        return f"<Report {name!r}: {said[verdict.outcome]}>"


class Model:
    """A saved model. Get one from `load_model`."""

    def __init__(self, _exports: Exports) -> None:
        self._exports = _exports

    def predict(self, new: pd.DataFrame | str | os.PathLike[str] | Any) -> pd.DataFrame:
        """What `Report.predict` gave, on the report that saved the model."""
        with library_warnings_to(Progress()):
            return self._exports.predictions(new)

    def __repr__(self) -> str:
        results = self._exports.results
        return (
            f"<Model {results.examined!r} for {results.data.target!r}, saved by the report "
            f"{results.name!r} on {results.created:%Y-%m-%d}>"
        )

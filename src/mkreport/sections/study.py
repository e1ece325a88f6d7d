"""What a section's `compute` is given."""

from dataclasses import dataclass

from mkreport.dataset.dataset import Dataset
from mkreport.evaluation.evaluate import Evaluation
from mkreport.evaluation.scoring import Assessment
from mkreport.plan.plan import Plan
from mkreport.results.report import Results
from mkreport.spec.schema import Spec
from mkreport.stats.resamples import Array
from mkreport.tasks.task import Predictions


@dataclass(frozen=True, eq=False)
class Study:
    """The fitted and scored models, and the one that the report examines."""

    spec: Spec
    evaluation: Evaluation
    examined: str
    # The run to compare with.
    earlier: Results | None = None

    @property
    def approved(self) -> Results | None:
        """Where a saved model is tested: the results of the report that saved it."""
        saved = self.spec.saved_model
        return None if saved is None else saved.results

    @property
    def plan(self) -> Plan:
        return self.evaluation.plan

    @property
    def dataset(self) -> Dataset:
        return self.plan.dataset

    @property
    def held_out(self) -> Assessment:
        return self.evaluation.held_out(self.examined)

    @property
    def predictions(self) -> Predictions:
        """The examined model's: on the holdout, or else in the first round of folds."""
        return self.held_out.scored[0]

    @property
    def rows(self) -> Array:
        """Where those rows are in the dataset."""
        return self.held_out.sample.rows[0]

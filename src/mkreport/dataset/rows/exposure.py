"""A count with its exposure, as a rate with a weight, and back."""

from dataclasses import replace

import numpy as np

from mkreport.dataset.dataset import Dataset
from mkreport.errors import MkreportError
from mkreport.stats.resamples import Array
from mkreport.stats.summaries import mean, with_mean_one
from mkreport.tasks.task import Output

# A count that is divided by its exposure and multiplied again may be off in its last digit.
_DIGITS = 9


def as_rates(dataset: Dataset) -> Dataset:
    """Supplied predictions are expected counts, so they are divided too."""
    if (exposure := dataset.exposure) is None:
        return dataset
    rates, weights = dataset.target / exposure, with_mean_one(dataset.weights * exposure)
    if np.allclose(rates, rates[0], rtol=10**-_DIGITS, atol=0):
        summary = dataset.summary
        raise MkreportError(
            f"the target {summary.target!r} is the same multiple of {summary.exposure!r} in every "
            "row, so there is no rate to predict. Check --target and --exposure."
        )
    return replace(
        dataset,
        summary=dataset.summary.model_copy(update={"target_mean": mean(rates, weights)}),
        schema=replace(dataset.schema, exposure=dataset.summary.exposure),
        target=rates,
        weights=weights,
        supplied={name: Output(own.values / exposure) for name, own in dataset.supplied.items()},
    )


def as_counted(dataset: Dataset) -> tuple[Array, Array]:
    """The target as the table has it, and the sampling weights."""
    if (exposure := dataset.exposure) is None:
        return dataset.target, dataset.weights
    sampling = with_mean_one(dataset.weights / exposure).round(_DIGITS)
    return (dataset.target * exposure).round(_DIGITS), sampling

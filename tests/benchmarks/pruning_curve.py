"""Print the seconds that a full 10-fold pruning curve takes, by mkreport or by refitting.

Usage: pruning_curve.py TABLE TARGET [refit]
"""

import sys
import time

import numpy as np
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeRegressor

from mkreport.dataset.loading import assembler
from mkreport.evaluation.workers import local_workers, threads_pay_off
from mkreport.models.encoder import Encoder
from mkreport.models.estimators.tree import PrunedTreeRegressor
from mkreport.models.features import FeatureRows
from mkreport.progress import Progress
from mkreport.spec.sources import job_for

LIMITS = {"min_samples_split": 10, "min_samples_leaf": 5}


def by_mkreport(dataset):
    x = Encoder("tree").fit_transform(
        FeatureRows.of_dataset(dataset, np.arange(len(dataset.target)))
    )
    PrunedTreeRegressor(folds=10, full_curve=True, **LIMITS).fit(x, dataset.target)


def by_refitting(dataset):
    x, y = np.column_stack([column.values for column in dataset.features]), dataset.target
    tree = DecisionTreeRegressor(random_state=0, **LIMITS)
    for alpha in tree.cost_complexity_pruning_path(x, y).ccp_alphas:
        for fitted, scored in KFold(10, shuffle=True, random_state=0).split(x):
            tree.set_params(ccp_alpha=alpha).fit(x[fitted], y[fitted]).predict(x[scored])


table, target, *refit = sys.argv[1:]
job = job_for(table, {"data": {"target": target}})
dataset = assembler(job, Progress())(job.spec, {})
with local_workers(None if threads_pay_off(len(dataset.target), len(dataset.features)) else 1):
    start = time.perf_counter()
    (by_refitting if refit else by_mkreport)(dataset)
    print(time.perf_counter() - start)

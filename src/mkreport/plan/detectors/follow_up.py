"""A target named as an event, beside its follow-up time: only the user can say if it is one."""

import shlex
from dataclasses import replace

import numpy as np

from mkreport.errors import MkreportError
from mkreport.plan.draft import Draft, keep_flags
from mkreport.reading.cells.names import is_event, is_follow_up_time

RANK = -1
_PLAIN_CODES = ({"0", "1"}, {"1", "2"}, {"false", "true"})
_ENDINGS = {"dead", "died", "deceased", "death", "censored", "failed", "relapsed"}


def act(draft: Draft) -> Draft:
    dataset, data = draft.dataset, draft.spec.data
    if data.duration and data.horizon is None and draft.accepted and draft.accepted.horizon:
        spec = draft.spec_with("data", horizon=draft.accepted.horizon)
        return replace(draft, spec=spec).assembled()
    target, classes = dataset.summary.target, {label.casefold() for label in dataset.task.classes}
    if data.duration or len(classes) != 2:
        return draft
    # A status may as well be a loan's, beside its term.
    is_status = target.casefold().endswith("status")
    if not (classes & _ENDINGS or (classes in _PLAIN_CODES if is_status else is_event(target))):
        return draft
    for column in dataset.own_features:
        is_time = column.levels is None and is_follow_up_time(column.name)
        if is_time and not draft.is_kept(column.name) and np.nanmin(column.values) >= 0:
            raise MkreportError(
                f"{target!r} looks like an event, and {column.name!r} like the time until it or "
                "until follow-up ended. As a feature, that time would give the answer away. Add "
                f"--duration {shlex.quote(column.name)}, and a --horizon by which to predict the "
                f"event. If it is known in advance, add {keep_flags([column.name])}."
            )
    return draft

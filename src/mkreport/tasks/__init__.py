"""The kinds of target. Each is a module here with a `TASK`, and is found by that."""

from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

from mkreport.tasks.task import Task

_MODULES = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
TASKS: list[type[Task]] = sorted(
    (module.TASK for module in _MODULES if hasattr(module, "TASK")), key=lambda t: t.precedence
)
# As `--task` and the results give them. Several kinds may share one.
TASK_NAMES = tuple(sorted({task.name for task in TASKS}, reverse=True))


def task_for(name: str, classes: Sequence[str] = (), positive: int | None = None) -> Task:
    """The task that stored results describe."""
    kind = next(task for task in TASKS if task.name == name and task.has_classes(len(classes)))
    return kind(tuple(classes), positive)

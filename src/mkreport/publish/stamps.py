"""A digest of everything that a report is built from, and the time of the build."""

import hashlib
import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from mkreport.errors import MkreportError
from mkreport.render.environment import TEMPLATES
from mkreport.results.report import Results, Style
from mkreport.spec.schema import SECOND_TABLES, Spec
from mkreport.version import VERSION

_FILE_KEYS = {
    "data": {"path", "database", *SECOND_TABLES},
    "history": {"reference"},
    "style": {"logo", "css", "templates"},
}


def stamp_for(name: str, spec: Spec, folder: Path, style: Style, *file_digests: str) -> str:
    """Files count by their content and not by their place. Gates set the last word later."""
    settings = spec.model_dump(exclude={**_FILE_KEYS, "models": True, "commentary": True})
    models = {
        key: [model.kind, model.label, model.scale, model.params, model.estimator]
        if isinstance(model.estimator, str | None)
        else type(model.estimator).__name__
        for key, model in spec.models.items()
    }
    described = (VERSION, name, file_digests, settings, models, style.model_dump())
    digest = hashlib.sha256(ascii(described).encode() + _built_in_templates())
    for path in _own_modules(spec, folder):
        with suppress(OSError):
            digest.update(path.read_bytes())
    return f"mkreport-{digest.hexdigest()[:32]}-pass"


@cache
def _built_in_templates() -> bytes:
    paths = sorted(Path(TEMPLATES).rglob("*"))
    return b"".join(path.read_bytes() for path in paths if path.suffix in (".html", ".css"))


def same_inputs(stamp: str, other: str) -> bool:
    return stamp.rpartition("-")[0] == other.rpartition("-")[0]


def restyled(results: Results, title: str | None, brief: bool) -> Results:
    """With a stamp of its own, since no build of the inputs gives these pages."""
    if (title, brief) == (results.title, results.style.brief):
        return results
    digest = hashlib.sha256(ascii((results.stamp, title, brief)).encode()).hexdigest()[:32]
    stamp = f"mkreport-{digest}-{results.stamp.rpartition('-')[2]}"
    style = results.style.model_copy(update={"brief": brief})
    return results.model_copy(update={"title": title, "style": style, "stamp": stamp})


def _own_modules(spec: Spec, folder: Path) -> list[Path]:
    """The code beside a spec that names an estimator, since any of it may be imported."""
    named = (model.estimator for model in spec.models.values())
    tops = {re.split("[:.]", name)[0] for name in named if isinstance(name, str)}
    if not tops:
        return []
    packages = {folder / top for top in tops if top.isidentifier()}
    packages |= {marker.parent for marker in folder.glob("*/__init__.py")}
    return sorted([*folder.glob("*.py"), *(p for top in packages for p in top.rglob("*.py"))])


def build_time() -> datetime:
    fixed = os.environ.get("SOURCE_DATE_EPOCH")
    if not fixed:
        return datetime.now().astimezone().replace(microsecond=0)
    try:
        return datetime.fromtimestamp(int(fixed), UTC)
    except (ValueError, OverflowError, OSError) as error:
        raise MkreportError(
            f"SOURCE_DATE_EPOCH must be whole seconds since 1970; got {fixed!r}."
        ) from error

"""Read the team's logo, stylesheet and templates, and the author's commentary, into the results."""

import base64
import textwrap
from pathlib import Path

from jinja2 import TemplateSyntaxError

from mkreport.errors import MkreportError, cause_of
from mkreport.render.environment import environment
from mkreport.results.report import Style
from mkreport.spec.schema import CommentaryFile, Spec
from mkreport.text import printable

_LOGO_TYPES = {".svg": "svg+xml", ".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg"}
_MOST_BYTES = 300_000
_LONGEST_COMMENTARY = 20_000


def load_style(whole: Spec, folder: Path) -> Style:
    spec = whole.style
    notes = {key: _commentary(note, key, folder) for key, note in whole.commentary.items()}
    return Style(
        paper=spec.paper,
        logo=_logo(folder / spec.logo) if spec.logo else None,
        accent=spec.accent,
        footer=spec.footer,
        css=_text(folder / spec.css, "style.css") if spec.css else None,
        templates=_templates(folder / spec.templates) if spec.templates else {},
        sections=spec.sections,
        brief=spec.brief,
        sign_off=spec.sign_off,
        show_rows=spec.show_rows,
        commentary={key: text for key, text in notes.items() if text},
    )


def _commentary(note: str | CommentaryFile, section: str, folder: Path) -> str:
    key = f"commentary.{section}"
    text = note if isinstance(note, str) else _text(folder / note.path, key)
    if len(text) > _LONGEST_COMMENTARY:
        raise MkreportError(f"{key} is over the limit of {_LONGEST_COMMENTARY:,} characters.")
    lines = (printable(line.expandtabs(4)) for line in text.splitlines())
    # Indented with the spec or the program around it, Markdown would be read as code.
    return textwrap.dedent("\n".join(lines)).strip("\n")


def _bytes(path: Path, key: str) -> bytes:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise MkreportError(
                f"{str(path)!r} ({key}) is over the limit of 300 kB. Every report and history "
                "file carries a copy, so use a smaller one."
            )
        return path.read_bytes()
    except OSError as error:
        raise MkreportError(f"cannot read {str(path)!r} ({key}): {cause_of(error)}.") from error


def _text(path: Path, key: str) -> str:
    try:
        return _bytes(path, key).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise MkreportError(f"{str(path)!r} ({key}) is not UTF-8. Save it as UTF-8.") from error


def _logo(path: Path) -> str:
    if path.suffix.lower() not in _LOGO_TYPES:
        raise MkreportError(f"the logo {str(path)!r} must be an SVG, PNG or JPEG file.")
    content = base64.b64encode(_bytes(path, "style.logo")).decode()
    return f"data:image/{_LOGO_TYPES[path.suffix.lower()]};base64,{content}"


def _templates(folder: Path) -> dict[str, str]:
    templates = {
        path.relative_to(folder).as_posix(): _text(path, "style.templates")
        for path in sorted(folder.rglob("*.html"))
    }
    if not templates.keys() & set(environment().list_templates()):
        raise MkreportError(
            f"{str(folder)!r} (style.templates) holds no file named like a built-in template, "
            "such as report.html or sections/summary.html."
        )
    for name, source in templates.items():
        try:
            environment().parse(source)
        except TemplateSyntaxError as error:
            raise MkreportError(
                f"the template {name!r} has a fault at line {error.lineno}: {error.message}"
            ) from error
    return templates

"""What needs no figures: the templates' common context, and the verdict as plain text."""

from typing import Any

from markupsafe import Markup

from mkreport.findings.verdict import verdict_of
from mkreport.render.environment import environment
from mkreport.render.views import Views
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results


def context_of(results: Results) -> dict[str, Any]:
    words = Vocabulary(results)
    views = Views(results, words)
    return {"results": results, "words": words, "views": views, "verdict": verdict_of(results)}


def plain_summary(results: Results) -> dict[str, list[str]]:
    """The built-in wording of the headline, its explanation, warnings and failed gates."""
    module = environment().get_template("plain.html").make_module(context_of(results))
    parts = ("headline", "explanation", "warnings", "failed_gates")
    pieces = {part: str(getattr(module, part)).split("<hr>") for part in parts}
    texts = {part: [Markup(piece).striptags() for piece in found] for part, found in pieces.items()}
    return {part: [text for text in found if text] for part, found in texts.items()}

"""What needs no figures: the templates' common context, and the verdict as plain text."""

from typing import Any

from markupsafe import Markup

from mkreport.findings.verdict import verdict_of
from mkreport.render.environment import environment
from mkreport.render.views import Views
from mkreport.render.views.room import FULL, Room
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results


def context_of(results: Results, room: Room = FULL) -> dict[str, Any]:
    words = Vocabulary(results)
    return {
        "results": results,
        "words": words,
        "room": room,
        "views": Views(results, words, room),
        "verdict": verdict_of(results),
    }


def plain_summary(results: Results) -> dict[str, list[str]]:
    """The built-in wording of the headline, its explanation, warnings and failed gates."""
    say: Any = environment().get_template("plain.html").make_module(context_of(results))
    parts = {
        "headline": [say.headline()],
        "explanation": [say.explanation()],
        "warnings": [say.warning(f) for f in results.findings if f.severity == "warning"],
        "failed_gates": [say.failed_gate(gate) for gate in results.gates if not gate.passed],
    }
    return {part: [Markup(text).striptags() for text in texts] for part, texts in parts.items()}

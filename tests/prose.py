"""What a machine can check of a report's words."""

import re
from collections import Counter
from unittest import mock

from mkreport.document.page import Gallery
from mkreport.metrics import METRICS
from mkreport.sections.checks import all_checks

_RAW_KEYS = [key for key in (*METRICS, *all_checks()) if "_" in key]
_FAULTS = {
    "a value that is not a number": r"\b(nan|inf|None\b(?! of))\b",
    "a negative zero": r"[−-]0(\.0+)?(?![\d.,])",
    "a hyphen for a minus": r"(?<![\w=])(?<!-)-\d",
    "a space before punctuation": r"\w [.,;:)](\s|$)|\( ",
    "no space after punctuation": r"[a-z)]{2}[.,;][A-Z][a-z]|\)[a-z]{2}",
    "a plural after one": r"(?<![\d,.])\b1 (rows|leaves|columns|features|classes|groups|gates)\b",
    "a singular for many": (
        r"(?<![\d,.])\b([2-9]|\d\d+) (row|leaf|column|class|feature) (was|is|has)\b"
    ),
    "a raw key": rf"(?<!--metric )\b({'|'.join(_RAW_KEYS)})\b",
}


def without_drawings(report):
    """The page's text is the same without them, and far quicker to make."""
    with mock.patch.object(Gallery, "svg", return_value="<svg></svg>"):
        return report.to_html()


def assert_well_formed(text):
    for fault, pattern in _FAULTS.items():
        found = re.search(pattern, text)
        assert not found, f"{fault}: {text[max(found.start() - 50, 0) : found.end() + 30]!r}"


def repeated_sentences(text):
    sentences = Counter(re.split(r"(?<=[a-z)]\.) (?=[A-Z])", text))
    return [sentence for sentence, times in sentences.items() if times > 1 and len(sentence) > 30]

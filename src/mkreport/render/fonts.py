"""The report's typeface, for the page and for figures, and fallbacks for other scripts."""

import base64
import io
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path

FAMILY = "Source Sans Pro"
FALLBACK = "DejaVu Sans"
# Each face's CSS weight and style.
FACES = {"Regular": (400, "normal"), "Semibold": (600, "normal"), "It": (400, "italic")}
ASSET_PREFIX = "font:"


def face_file(face: str) -> Path:
    return Path(str(files("font_source_sans_pro"))) / "files" / f"SourceSansPro-{face}.ttf"


@cache
def embedded(face: str) -> str:
    """The whole face as a data address. Its licence reserves the name for unaltered copies."""
    from fontTools.ttLib import TTFont

    packed = io.BytesIO()
    with TTFont(face_file(face), recalcTimestamp=False) as font:
        font.flavor = "woff"
        font.save(packed)
    return "data:font/woff;base64," + base64.b64encode(packed.getvalue()).decode()


@cache
def _advances() -> dict[str, float]:
    from fontTools.ttLib import TTFont

    with TTFont(face_file("Regular"), lazy=True) as font:
        metrics, em = font["hmtx"].metrics, font["head"].unitsPerEm
        return {chr(code): metrics[glyph][0] / em for code, glyph in font.getBestCmap().items()}


def width_of(text: str) -> float:
    """In ems, without kerning. A character that the typeface lacks counts as a whole one."""
    advances = _advances()
    return sum(advances.get(character, 1.0) for character in text)


def files_of(families: Iterable[str]) -> list[str]:
    """The installed upright files of these families."""
    from matplotlib.font_manager import fontManager

    upright = sorted((f.name, f.fname) for f in fontManager.ttflist if f.style == "normal")
    return [file for family in families for name, file in upright if name == family]


def fallbacks_for(characters: Iterable[str]) -> tuple[list[str], str]:
    """Installed families for the characters that the typeface lacks, and those still lacking."""
    from matplotlib.font_manager import fontManager, get_font

    def lacking_in(file: str | Path, wanted: set[str]) -> set[str]:
        font = get_font(file)
        return {character for character in wanted if not font.get_char_index(ord(character))}

    lacking = lacking_in(face_file("Regular"), {c for c in characters if c.isprintable()})
    plain = [f for f in fontManager.ttflist if f.style == "normal" and f.weight in (400, "normal")]
    families = [FALLBACK]
    for font in sorted(plain, key=lambda f: (f.name != FALLBACK, "Sans" not in f.name, f.name)):
        if not lacking:
            break
        if font.name.startswith("Last Resort") or not Path(font.fname).exists():
            continue
        still = lacking_in(font.fname, lacking)
        if still != lacking and font.name not in families:
            families.append(font.name)
        lacking = still
    return families, "".join(sorted(lacking))

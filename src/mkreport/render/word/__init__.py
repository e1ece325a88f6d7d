"""A report's printed HTML in; a Word file out, made for editing."""

from collections.abc import Sequence

from mkreport.render.markup import parsed
from mkreport.render.word.blocks import Blocks
from mkreport.render.word.package import WordFile
from mkreport.render.word.pictures import Pictures
from mkreport.render.word.runs import Runs
from mkreport.results.report import Results


def to_docx(html: str, results: Results, title: str, font_files: Sequence[str]) -> bytes:
    """`font_files` are for the labels of figures, in scripts that the typeface lacks."""
    page, file = parsed(html), WordFile(results, title)
    pictures = Pictures(font_files)
    blocks = Blocks(Runs(page, file.document.part, pictures), file)
    for block in blocks.within(page.body):
        file.add(block)
    for logo in page.find_class("logo")[:1]:
        file.add_logo(pictures, logo)
    return file.content()

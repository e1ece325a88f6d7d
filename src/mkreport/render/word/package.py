"""The file around the text: paper, running lines, lists, the typeface and the archive."""

import io
import uuid
import zipfile
from datetime import UTC

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.oxml import serialize_part_xml
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml.ns import qn
from docx.shared import Mm, Pt

from mkreport.render import fonts
from mkreport.render.environment import day
from mkreport.render.markup import Element
from mkreport.render.word.pictures import Pictures
from mkreport.render.word.styles import styles
from mkreport.render.word.xml import TEXT_WIDTH, characters, field, paragraph, twips, w
from mkreport.results.report import Results
from mkreport.text import shortened, tidy

# Width, height, top margin and bottom margin, in millimetres.
_PAPER = {"A4": (210, 297, 19, 17), "Letter": (215.9, 279.4, 19, 18)}
_UNUSED_PARTS = ("thumbnail", "stylesWithEffects", "customXml", "extended-properties")
_EMBEDDED_FACES = {"embedRegular": "Regular", "embedBold": "Bold", "embedItalic": "It"}
_FONT_TYPE = "application/vnd.openxmlformats-officedocument.obfuscatedFont"
_FONT_KEY = uuid.uuid5(uuid.NAMESPACE_OID, "mkreport")
_LARGEST_LOGO = (110.0, 32.0)
_LIST_INDENT = 12


class WordFile:
    def __init__(self, results: Results, title: str) -> None:
        self.document = document = docx.Document()
        self.accent = results.style.accent.removeprefix("#").upper()
        self._lists = 0
        self._has_contents = False
        for owner in (document.part, document.part.package):
            assert owner is not None
            for key, relation in list(owner.rels.items()):
                if relation.reltype.endswith(_UNUSED_PARTS):
                    del owner.rels[key]
        document.styles.element[:] = styles(self.accent)
        document.part.numbering_part.element[:] = []
        properties = document.core_properties
        properties.title, properties.language = tidy(title)[:255], "en-GB"
        properties.author = properties.last_modified_by = "mkreport"
        properties.comments = ""
        properties.created = properties.modified = results.created.astimezone(UTC)
        self._set_up_pages(results, title)
        self._embed_typeface()

    def add(self, block: Element) -> None:
        self.document.element.body.sectPr.addprevious(block)

    def add_logo(self, pictures: Pictures, image: Element) -> None:
        header = self.document.sections[0].first_page_header
        logo = pictures.run(image, header.part, _LARGEST_LOGO)
        header._element[:] = [paragraph("header", w("r", w("tab")), logo)]

    def note_contents(self) -> None:
        self._has_contents = True

    def new_list(self, depth: int, start: int | None, margin: float) -> int:
        """The number by which a list's items refer to it. It has bullets unless it has a start."""
        self._lists += 1
        indent = twips(_LIST_INDENT)
        level = w(
            "lvl",
            w("start", val=start or 1),
            w("numFmt", val="bullet" if start is None else "decimal"),
            w("lvlText", val="•" if start is None else "%1."),
            w("pPr", w("ind", left=indent * (depth + 1) + twips(margin), hanging=indent)),
            ilvl=0,
        )
        numbering = self.document.part.numbering_part.element
        numbering.insert(self._lists - 1, w("abstractNum", level, abstractNumId=self._lists))
        numbering.append(w("num", w("abstractNumId", val=self._lists), numId=self._lists))
        return self._lists

    def content(self) -> bytes:
        """The same bytes whenever it is made."""
        version = {"uri": "http://schemas.microsoft.com/office/word", "val": 15}
        self.document.settings.element[:] = [
            w("embedTrueTypeFonts"),
            # Only Word knows the contents' page numbers, so it offers to fill them in.
            w("updateFields", val=int(self._has_contents)),
            w("compat", w("compatSetting", name="compatibilityMode", **version)),
            w("doNotAutoCompressPictures"),
        ]
        saved, undated = io.BytesIO(), io.BytesIO()
        self.document.save(saved)
        with zipfile.ZipFile(saved) as source, zipfile.ZipFile(undated, "w") as archive:
            for name in source.namelist():
                archive.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED, 3)
        return undated.getvalue()

    def _set_up_pages(self, results: Results, title: str) -> None:
        section = self.document.sections[0]
        width, height, top, bottom = map(Mm, _PAPER[results.style.paper])
        section.page_width, section.page_height = width, height
        section.top_margin, section.bottom_margin = top, bottom
        section.left_margin = section.right_margin = Pt((width.pt - TEXT_WIDTH) / 2)
        section.header_distance, section.footer_distance = Mm(7), Mm(8)
        section.different_first_page_header_footer = True
        running = _run(shortened(tidy(title), 85)), w("r", w("tab")), _run(day(results.created))
        section.header._element[:] = [paragraph("header", *running)]
        section.first_page_header._element[:] = [paragraph("header")]
        for footer in (section.footer, section.first_page_footer):
            team = _run(shortened(tidy(results.style.footer or ""), 110))
            pages = *field("PAGE", _run("1")), _run(" of "), *field("NUMPAGES", _run("1"))
            footer._element[:] = [
                paragraph("footer", team, w("r", w("tab")), _run("Page "), *pages)
            ]

    def _embed_typeface(self) -> None:
        """Few readers have it installed, and the figures are set in it."""
        table = self.document.part.part_related_by(RELATIONSHIP_TYPE.FONT_TABLE)
        entry = w("font", w("altName", val="Calibri"), w("family", val="swiss"), name=fonts.FAMILY)
        mask = _FONT_KEY.bytes[::-1] * 2
        for tag, face in _EMBEDDED_FACES.items():
            font = fonts.face_file(face).read_bytes()
            # The format asks for the first 32 bytes to be masked with a key that it stores.
            masked = bytes(a ^ b for a, b in zip(font, mask, strict=False)) + font[len(mask) :]
            part = Part(PackURI(f"/word/fonts/{face}.odttf"), _FONT_TYPE, masked, table.package)
            embedded = w(tag, fontKey=f"{{{_FONT_KEY}}}".upper())
            embedded.set(qn("r:id"), table.relate_to(part, RELATIONSHIP_TYPE.FONT))
            entry.append(embedded)
        table._blob = serialize_part_xml(w("fonts", entry))


def _run(text: str) -> Element:
    return w("r", characters(text))

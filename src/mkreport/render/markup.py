"""HTML made from Markdown, and rendered HTML read back as a tree for Word and for fitting."""

import base64
import re
import textwrap
from collections.abc import Iterator, Sequence
from html import escape, unescape
from typing import Any

from lxml import html
from markupsafe import Markup

from mkreport.errors import MkreportError

Element = Any
Node = str | Element
_SVG = re.compile(r"<svg\b.*?</svg>", re.S | re.I)
_INLINE = frozenset(
    {"a", "abbr", "b", "br", "cite", "code", "del", "em", "i", "img", "ins", "kbd", "mark", "q"}
    | {"s", "small", "span", "strong", "sub", "sup", "time", "u", "var"}
)
_UNSEEN = frozenset({"head", "style", "script", "template", "title"})
_LINK = re.compile("https?://|mailto:|#", re.I)


def commentary_html(markdown: str) -> Markup:
    """An author's Markdown as HTML that loads nothing. Raw HTML in it stays text."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.validateLink = lambda url: bool(_LINK.match(url))  # type: ignore[method-assign]
    parser.add_render_rule("image", _description)
    tokens = parser.parse(markdown)
    if any(token.level >= parser.options["maxNesting"] - 1 for token in tokens):
        # The parser drops what lies deeper, and all that follows it.
        tokens = parser.parse(textwrap.indent(markdown, "    "))
    for token in tokens:
        # The author's headings stay beneath the report's own, and out of its bookmarks.
        if token.type.startswith("heading_"):
            token.tag = "h4"
        elif token.type == "ordered_list_open" and (start := token.attrs.get("start")) is not None:
            token.attrs["style"] = f"counter-reset: list-item {int(start) - 1}"  # for WeasyPrint
        elif token.type in ("th_open", "td_open"):
            is_right = "right" in str(token.attrs.pop("style", ""))
            token.attrs.update({} if is_right else {"class": "text"})
    rendered = parser.renderer.render(tokens, parser.options, {})
    # A page loses its indentation, which code must keep.
    rendered = re.sub(
        r"<pre>.*?</pre>", lambda pre: pre[0].replace("\n", "&#10;"), rendered, flags=re.S
    )
    return Markup(rendered)


def _description(renderer: Any, tokens: Sequence[Any], index: int, *_: object) -> str:
    return escape(tokens[index].content)


def parsed(page: str) -> Element:
    parser = html.HTMLParser(huge_tree=True, remove_comments=True, remove_pis=True)
    # The parser would end the head at the first element of the preamble that it does not expect.
    body = page[max(page.find("<body", max(page.find("</head>"), 0)), 0) :]
    return html.document_fromstring(f"<html>{_SVG.sub(_as_image, body)}<p>", parser)


def _as_image(found: re.Match[str]) -> str:
    """An HTML parser would lose the case of an inline drawing's names."""
    svg = found[0]
    opening = svg[: svg.find(">")]
    for prefix, space in (("", "2000/svg"), (":xlink", "1999/xlink")):
        if f"xmlns{prefix}=" not in opening:
            svg = f'<svg xmlns{prefix}="http://www.w3.org/{space}"{svg[4:]}'
    label = re.search('aria-label="([^"]*)"', opening)
    source = base64.b64encode(svg.encode()).decode()
    alt = escape(unescape(label[1])) if label else ""
    return f'<img src="data:image/svg+xml;base64,{source}" alt="{alt}">'


def classes_of(element: Element) -> list[str]:
    return list(element.get("class", "").split())


def nodes_in(element: Element) -> list[Node]:
    """Its texts and its visible children, in order."""
    nodes: list[Node] = [element.text or ""]
    for child in element:
        if child.tag not in _UNSEEN and child.get("hidden") is None:
            nodes.append(child)
        nodes.append(child.tail or "")
    return nodes


def blocks_in(element: Element) -> Iterator[Element | list[Node]]:
    """Each child that is a block, and as a list each stretch of loose text between them."""
    loose: list[Node] = []
    for node in (*nodes_in(element), None):
        if node is not None and (isinstance(node, str) or node.tag in _INLINE):
            loose.append(node)
            continue
        if any(not isinstance(part, str) or part.strip() for part in loose):
            yield loose
        loose = []
        if node is not None:
            yield node


def text_of(element: Element) -> str:
    return collapsed(element.text_content()).strip(" ")


def collapsed(text: str) -> str:
    """As a browser sets it: a no-break space stays."""
    return re.sub(r"[ \t\r\n\f]+", " ", text)


def outside_reference(address: str) -> MkreportError:
    return MkreportError(
        f"the logo, stylesheet or a template points at {address[:200]!r}, and a report "
        "loads nothing from outside itself. Embed it as a data: address, or remove it."
    )

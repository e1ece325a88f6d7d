"""The elements that built-in templates may use. Each has a counterpart in a Word file."""

FRAME = frozenset(
    {"head", "meta", "title", "style", "body", "main", "header", "nav", "section", "footer"}
)
BLOCKS = frozenset({"h1", "h2", "h3", "h4", "p", "ul", "ol", "li", "div", "figure", "figcaption"})
TABLES = frozenset({"table", "thead", "tbody", "tr", "th", "td"})
INLINE = frozenset({"b", "i", "code", "sub", "sup", "small", "a", "span", "img", "svg"})
ELEMENTS = FRAME | BLOCKS | TABLES | INLINE

# A div's first class. One with no class only groups its content.
DIV_CLASSES = frozenset(
    {"key-figures", "key-figure", "finding", "panels", "scroller", "metric", "definition"}
    | {"commentary"}
)

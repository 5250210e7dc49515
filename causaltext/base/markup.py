"""HTML or Markdown in, plain prose and its structure out.

Each text is judged on its own, so that a draft is measured exactly as the analysed texts were.
"""

import html
import re
import unicodedata
from dataclasses import dataclass
from html.parser import HTMLParser

from markdown_it import MarkdownIt

BLOCKS = (
    "p|div|li|ul|ol|dl|dt|dd|h[1-6]|blockquote|pre|table|tr|section|article|figure|figcaption|hr|html|body"
)
INLINE = "a|b|i|u|s|em|strong|span|code|kbd|sub|sup|small|font|strike|del|td|th|script|style"
NOT_PROSE = {"pre", "script", "style", "head"}

# A lone "<div>" in a title is its subject, not markup: ask for a closing or self-contained tag.
_HTML = re.compile(rf"</(?:{BLOCKS}|{INLINE})\s*>|<(?:br|hr)\s*/?>|<img\s|\S<p>|^<p>\S", re.IGNORECASE)
_OPENS_WITH_BLOCK = re.compile(rf"\s*<(?:{BLOCKS}|!doctype)\b", re.IGNORECASE)
_MARKDOWN = re.compile(
    r"\]\([^\s)]+[^)\n]{0,300}\)|^ {0,3}(?:```|~~~|#{1,6} |> |\[[^\]\n]+\]: )|\n(?: {0,3}[-*+]| {0,3}\d+\.) "
    r"|(?<![\w*])(\*{1,3}|_{1,2}|`|~~)[^\s*_`][^*_`\n]*(?<!\s)\1(?![\w*])",
    re.MULTILINE,
)
_ENTITY = re.compile(r"&(?:#\d+|#x[\da-f]+|\w+);", re.IGNORECASE)
_URL = re.compile(r"<?\b(?:https?://|www\.)[^\s<>]*[^\s<>.,;:!?)\]'\"]>?", re.IGNORECASE)
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u00ad\u200b\u2060\ufeff\ud800-\udfff]")
_STRAIGHT = str.maketrans({**dict.fromkeys("‘’‚‛ʼ´′", "'"), **dict.fromkeys("“”„‟«»″", '"'), "™": None})
_MARKDOWN_RENDERERS = {
    has_html: MarkdownIt("commonmark", {"html": has_html}).enable(["table", "strikethrough"])
    for has_html in (False, True)
}


@dataclass(frozen=True, slots=True)
class Prose:
    text: str  # one paragraph to a line, with straight quotes and ordinary spaces
    links: int
    images: int
    any_script: bool = False  # whether it is split by Unicode's rules, and not by those for English


def strip_markup(raw: str) -> Prose:
    """The words a reader sees, less code blocks and web addresses."""
    raw = raw.replace("\r\n", "\n").replace("\r", "\n")
    has_html = bool(_HTML.search(raw))
    if _MARKDOWN.search(raw) and not _OPENS_WITH_BLOCK.match(raw):
        text, links, images = _Reader.read(_MARKDOWN_RENDERERS[has_html].render(raw))
    elif has_html:
        # Blogs save paragraphs as blank lines, even beside tags.
        text, links, images = _Reader.read(raw if "</p>" in raw.lower() else re.sub(r"\n\s*\n", "<p>", raw))
    else:
        text, links, images = _ENTITY.sub(lambda entity: html.unescape(entity[0]), raw), 0, 0
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text).translate(_STRAIGHT))
    text, addresses = _URL.subn("", text)
    paragraphs = (" ".join(block.split()) for block in re.split(r"\n\s*\n", text))
    return Prose("\n".join(filter(None, paragraphs)), links + addresses, images)


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.links = self.images = self.hidden = 0
        self.in_link = False

    @classmethod
    def read(cls, markup: str) -> tuple[str, int, int]:
        reader = cls()
        reader.feed(markup.replace("<![", "<!-"))  # some Python versions raise on a stray marked section
        reader.close()
        return "".join(reader.parts), reader.links, reader.images

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and dict(attrs).get("href"):
            self.links += 1
            self.in_link = True
        self.images += tag == "img"
        self.hidden += tag in NOT_PROSE
        self.parts.append("\n" if tag == "br" else _gap(tag))

    def handle_endtag(self, tag: str) -> None:
        self.in_link &= tag != "a"
        self.hidden = max(self.hidden - (tag in NOT_PROSE), 0)
        self.parts.append(_gap(tag))

    def handle_data(self, data: str) -> None:
        if not self.hidden:
            # A link that shows its own address has been counted already.
            self.parts.append((_URL.sub("", data) if self.in_link else data).replace("\n", " "))


def _gap(tag: str) -> str:
    return "\n\n" if re.fullmatch(BLOCKS, tag) else " " if tag in ("td", "th") else ""

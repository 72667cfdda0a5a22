"""DOCX, ODT and EPUB, which are zip files of XML."""

from __future__ import annotations

import io
import posixpath
import zipfile
from collections.abc import Collection, Mapping
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.parsers import expat

from tokstudio.corpus.extraction.messages import Extracted, Overgrown, Request, Unreadable, encoded

_OLE = b"\xd0\xcf\x11\xe0"
_UNLOCK = "Open it with its password, and save a copy without one."
_MOST_SPACES = 80


class _Dialect(NamedTuple):
    """What the elements of a format mean, by their names without a namespace."""

    paragraphs: Collection[str]
    #: Those whose characters are text, with all that is inside them.
    texts: Collection[str]
    #: Empty ones that stand for a character.
    marks: Mapping[str, str]
    skipped: Collection[str]


# `Fallback` repeats a text box for older programs. `pPr` has tab stops, which are named `tab` too.
_WORD = _Dialect(
    {"p"},
    {"t"},
    {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"},
    {"del", "moveFrom", "Fallback", "pPr", "rt"},
)
_OPEN_DOCUMENT = _Dialect(
    {"p", "h"},
    {"p", "h"},
    {"tab": "\t", "line-break": "\n", "s": " "},
    {"tracked-changes", "annotation", "note-citation", "ruby-text", "binary-data"}
    | {"frame/title", "frame/desc", "custom-shape/title", "custom-shape/desc"},
)


def extract_docx(request: Request) -> Extracted:
    if request.data.startswith(_OLE):
        if "EncryptedPackage".encode("utf-16-le") in request.data:
            raise Unreadable("a Word file that is locked with a password", _UNLOCK)
        raise Unreadable("a Word file in the old .doc format", "Save it as .docx in Word.")
    package = _Package(request)
    [body] = package.related("", "officeDocument")
    parts = dict.fromkeys([body, *package.related(body, "footnotes", "endnotes")])
    text = b"\n".join(filter(None, (_text(package.read(part), _WORD) for part in parts)))
    return Extracted(text, unpacked=package.unpacked)


def extract_odt(request: Request) -> Extracted:
    package = _Package(request)
    if package.find("META-INF/manifest.xml", "encryption-data"):
        raise Unreadable("an ODT file that is locked with a password", _UNLOCK)
    text = _text(package.read("content.xml"), _OPEN_DOCUMENT)
    return Extracted(text, unpacked=package.unpacked)


def extract_epub(request: Request) -> Extracted:
    from tokstudio.corpus.extraction.web import extract_xhtml

    package = _Package(request)
    index = package.find("META-INF/container.xml", "rootfile")[0]["full-path"]
    pages = {item["id"]: item for item in package.find(index, "item")}
    spine = (pages[item["idref"]] for item in package.find(index, "itemref"))
    chapters = dict.fromkeys(
        _resolved(index, item["href"]) for item in spine if "html" in item["media-type"]
    )
    # Fonts are often scrambled in books that anyone may read.
    locked = package.find("META-INF/encryption.xml", "CipherReference")
    if any(_resolved("", item["URI"]) in chapters for item in locked):
        raise Unreadable("a book that is locked with DRM", "Use a copy that has no DRM.")
    texts = [extract_xhtml(request._replace(data=package.read(each))).text for each in chapters]
    return Extracted(b"\n".join(filter(None, texts)), unpacked=package.unpacked)


class _Package:
    def __init__(self, request: Request) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(request.data))
        self._allowed = request.allowed
        self.unpacked = 0

    def read(self, name: str) -> bytes:
        member = self._archive.getinfo(name)
        if member.flag_bits & 1:
            raise Unreadable("a document that is locked with a password", _UNLOCK)
        self.unpacked += member.file_size
        if self.unpacked > self._allowed:
            raise Overgrown(self.unpacked)
        with self._archive.open(member) as stream:
            return stream.read(member.file_size + 1)

    def find(self, name: str, element: str) -> list[dict[str, str]]:
        """The attributes of each such element of a part, which need not exist."""
        if name not in self._archive.namelist():
            return []
        root = ElementTree.fromstring(self.read(name))
        return [each.attrib for each in root.iterfind(f".//{{*}}{element}")]

    def related(self, part: str, *kinds: str) -> list[str]:
        folder, name = posixpath.split(part)
        links = self.find(posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship")
        return [
            _resolved(part, link["Target"])
            for kind in kinds
            for link in links
            if link["Type"].endswith(f"/{kind}")
        ]


def _resolved(part: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), unquote(link))).lstrip("/")


def _text(xml: bytes, dialect: _Dialect) -> bytes:
    """A note or a text box may be anchored inside a word, so it follows its paragraph."""
    paragraphs: list[list[str]] = []
    # For each open element: its name, its paragraph, and whether it is text and is skipped.
    opened: list[tuple[str, list[str], bool, bool]] = [("", [], False, False)]

    def start(tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition(":")[2]
        parent, paragraph, is_text, is_skipped = opened[-1]
        is_skipped = is_skipped or name in dialect.skipped or f"{parent}/{name}" in dialect.skipped
        if name in dialect.paragraphs:
            paragraphs.append(paragraph := [])
        elif name in dialect.marks and not is_skipped:
            paragraph.append(
                dialect.marks[name] * min(int(attributes.get("text:c", 1)), _MOST_SPACES)
            )
        opened.append((name, paragraph, is_text or name in dialect.texts, is_skipped))

    def characters(data: str) -> None:
        _, paragraph, is_text, is_skipped = opened[-1]
        if is_text and not is_skipped:
            paragraph.append(data.replace("\r", "").replace("\n", " "))

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.CharacterDataHandler = start, characters
    parser.EndElementHandler = lambda _: opened.pop()
    parser.Parse(xml, True)
    return encoded("\n\n".join(filter(None, ("".join(each).strip() for each in paragraphs))))

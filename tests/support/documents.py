"""The least that Word, ODT, EPUB and PDF files need around some content."""

import io
import zipfile

_LINK = '<Relationship Type="http://example.org/relationships/{}" Target="{}"/>'


def package(parts):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return out.getvalue()


def docx(body, footnotes=""):
    return package(
        {
            "_rels/.rels": f"<R>{_LINK.format('officeDocument', '/word/document2.xml')}</R>",
            "word/_rels/document2.xml.rels": f"<R>{_LINK.format('footnotes', 'notes.xml')}</R>",
            "word/document2.xml": f'<w:document xmlns:w="w" xmlns:mc="m">{body}</w:document>',
            "word/notes.xml": f'<w:footnotes xmlns:w="w">{footnotes}</w:footnotes>',
        }
    )


def word_paragraph(*runs):
    return f"<w:p>{''.join(f'<w:r><w:t>{run}</w:t></w:r>' for run in runs)}</w:p>"


def odt(body, manifest=""):
    return package(
        {
            "META-INF/manifest.xml": f"<manifest>{manifest}</manifest>",
            "content.xml": f'<office:text xmlns:office="o" xmlns:text="t">{body}</office:text>',
        }
    )


def epub(*chapters, locked="font.otf"):
    """The chapters are stored backwards, and start as XHTML may and HTML may not."""
    numbers = range(len(chapters))
    items = "".join(
        f'<item id="c{n}" href="part%20{n}.xhtml" media-type="application/xhtml+xml"/>'
        for n in reversed(numbers)
    )
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    return package(
        {
            "META-INF/container.xml": '<c><rootfile full-path="book/index.opf"/></c>',
            "META-INF/encryption.xml": f'<e><CipherReference URI="book/{locked}"/></e>',
            "book/index.opf": f'<package xmlns="opf">{items}{spine}</package>',
            **{
                f"book/part {n}.xhtml": f"<html><title/><body>{chapters[n]}</body></html>"
                for n in reversed(numbers)
            },
        }
    )


def pdf(*pages, locked=False):
    """A page is its lines, with "" for a gap, or None for a picture."""
    streams = [
        "q 500 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q"
        if lines is None
        else "BT /F 10 Tf 12 TL 50 750 Td " + "".join(f"({line}) Tj T* " for line in lines) + "ET"
        for lines in pages
    ]
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for n, stream in enumerate(streams):
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources{font}"
            f"/Contents {4 + 2 * n} 0 R>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R{lock * locked}>>\n%%EOF".encode()

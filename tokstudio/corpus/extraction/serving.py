"""The inside of an extracting process: it answers lists of requests until its input ends."""

from __future__ import annotations

import os
import pickle
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

from tokstudio.corpus.extraction.messages import Extracted, Overgrown, Request, Unreadable


def serve() -> None:
    # Ctrl+C in the terminal reaches the whole process group; the parent decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Whatever a library prints must not get among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with suppress(EOFError, MemoryError, OSError, pickle.UnpicklingError):
        while True:
            answers.write(pickle.dumps([extract(each) for each in pickle.load(sys.stdin.buffer)]))
            answers.flush()


def extract(request: Request) -> Extracted:
    extractor = _extractor(request.format)
    try:
        return extractor(request)
    except Unreadable as error:
        return Extracted(fault=error.args[0], remedy=error.args[1])
    except Overgrown as error:
        return Extracted(unpacked=error.args[0], is_lasting=False)
    except (ImportError, MemoryError):
        raise
    # Zip files, XML and each library have exceptions of their own, with no base in common.
    except Exception:
        fault = f"a cut-off or damaged {request.format} file"
        return Extracted(fault=fault, remedy="Download, copy or save it again.")


def _extractor(name: str) -> Callable[[Request], Extracted]:
    match name:
        case "HTML":
            from tokstudio.corpus.extraction.web import extract_html as extractor
        case "XHTML":
            from tokstudio.corpus.extraction.web import extract_xhtml as extractor
        case "MHTML":
            from tokstudio.corpus.extraction.web import extract_mhtml as extractor
        case "DOCX":
            from tokstudio.corpus.extraction.zipped import extract_docx as extractor
        case "ODT":
            from tokstudio.corpus.extraction.zipped import extract_odt as extractor
        case "EPUB":
            from tokstudio.corpus.extraction.zipped import extract_epub as extractor
        case _:
            from tokstudio.corpus.extraction.pdf import extract_pdf as extractor
    return extractor

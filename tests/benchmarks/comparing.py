"""The Lab's speed: `python -m tests.benchmarks.comparing CORPUS...`.

Comparing is timed against encoding the same text with the library on all cores, and the totals
must be equal. The window is timed offscreen, through its real worker process. The published
tokenizers are fetched from the Hub on the first run.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.harness import head, machine, measure, print_table

PUBLISHED = ("openai-community/gpt2", "google-bert/bert-base-uncased")
LARGEST = "FacebookAI/xlm-roberta-base"
SIZE = 100_000_000


def with_tokstudio(tokenizer, corpus):
    import tokstudio

    return tokstudio.compare([tokenizer], corpus)[0].overall.tokens


def with_library(tokenizer, corpus):
    """The library's quickest way, on the segments that the reader gives."""
    from tokstudio import Corpus
    from tokstudio.corpus.reader import Reader
    from tokstudio.workflows.open import open_tokenizer

    encode = open_tokenizer(tokenizer).tokenizer.encode_batch_fast
    texts = [text for batch in Reader(Corpus.of(corpus)).batches() for text in batch.texts()]
    step = 4 * os.cpu_count()
    return sum(
        len(encoding)
        for start in range(0, len(texts), step)
        for encoding in encode(texts[start : start + step], add_special_tokens=False)
    )


def trained(corpus, folder):
    import tokstudio

    result = tokstudio.train(tokstudio.Recipe.from_preset("bytelevel", corpus), cache=False)
    Path(folder, "tokenizer.json").write_text(result.trained.tokenizer_json, encoding="utf-8")


def downloaded(name):
    from tokstudio.hub.download import tokenizer_files

    return str(tokenizer_files(name))


def comparing_rows(corpora, folders, scratch):
    for path in corpora:
        corpus, small = head(path, SIZE, scratch), head(path, 200_000, scratch)
        measure(trained, corpus, scratch)
        for name, folder in {"bytelevel, 32,000": scratch, **folders}.items():
            ours = measure(with_tokstudio, folder, corpus, warm_up=(folder, small), repeats=2)
            library = measure(with_library, folder, corpus, warm_up=(folder, small))
            if ours.result != library.result:
                raise SystemExit(f"{name}: {ours.result:,} tokens, not {library.result:,}")
            size = corpus.stat().st_size / 1e6
            speedup = f"{library.seconds / ours.seconds:.1f}x"
            yield path.name, size, name, ours.result, library.seconds, ours.seconds, speedup


class Stopwatch:
    """Milliseconds until a condition holds, and the longest that the window did not respond."""

    def __init__(self, app):
        self._app = app

    def until(self, action, done):
        started = last = time.perf_counter()
        action()
        stall = 0
        while True:
            self._app.processEvents()
            now = time.perf_counter()
            stall, last = max(stall, now - last), now
            if done():
                return 1000 * (now - started), 1000 * stall
            time.sleep(0.0005)


def window_rows(folder, corpus):
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from tests.support.gui import show_panel
    from tokstudio.gui.keeping import Settings
    from tokstudio.gui.preload import PLOTTING, preload
    from tokstudio.gui.studio import Studio
    from tokstudio.gui.tasks import Jobs
    from tokstudio.gui.theme import theme
    from tokstudio.gui.widgets.tokenizer.entries import TokenizerEntry
    from tokstudio.gui.widgets.tokenizer.tabs import TokenizerTabs
    from tokstudio.workflows.open import open_tokenizer

    app = QApplication([])
    theme.choose("light")
    preload(PLOTTING).result()
    studio, watch = Studio(Jobs(warm_up=None), Settings()), Stopwatch(app)
    tabs = TokenizerTabs(studio)
    tabs.resize(1000, 700)
    tabs.show()
    text = Path(corpus).read_text(encoding="utf-8")

    def timed(action, done=lambda: not studio.jobs.busy()):
        return watch.until(action, done)

    def typing(widget, keys, done=lambda: not studio.jobs.busy()):
        times = [timed(lambda key=key: QTest.keyClicks(widget, key), done) for key in keys]
        return statistics.median(total for total, _ in times), max(stall for _, stall in times)

    def paste():
        app.clipboard().setText(text)
        box.selectAll()
        box.paste()

    timed(lambda: tabs.set_entry(TokenizerEntry(open_tokenizer(folder))))
    encode = show_panel(tabs, "Encode")
    box = encode.inputs[0].box
    rows = {"Keystroke in a sentence (median)": typing(box, " and the heron follows the river")}
    counted = encode.stats["Tokens"].value
    rows["Paste 1 MB, until counted"] = timed(
        paste, lambda: not studio.jobs.busy() and counted.text() != "…"
    )
    rows["Keystroke in that text (median)"] = typing(box, "heron", lambda: not encode.task.running)
    box.set_text("")
    rows["Open the vocabulary"] = timed(lambda: show_panel(tabs, "Vocabulary"))
    rows["Keystroke in its search (median)"] = typing(tabs.panels["Vocabulary"].search, "nation")
    studio.close()
    return rows


def window_table(folders, corpus):
    for name, folder in folders.items():
        for action, figures in measure(window_rows, folder, corpus).result.items():
            yield name, action, *map(round, figures)


def main(corpora):
    print(machine())
    folders = {name: downloaded(name) for name in (*PUBLISHED, LARGEST)}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TOKSTUDIO_HOME"] = scratch
        print_table(
            "The window",
            ("Tokenizer", "Action", "Until shown, ms", "Longest stall, ms"),
            window_table(
                {name: folders[name] for name in (PUBLISHED[0], LARGEST)},
                head(corpora[0], 1_000_000, scratch),
            ),
        )
        print_table(
            "Comparing",
            ("Corpus", "MB", "Tokenizer", "Tokens", "Library, s", "tokstudio, s", "Faster"),
            comparing_rows(corpora, {name: folders[name] for name in PUBLISHED}, scratch),
        )


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])

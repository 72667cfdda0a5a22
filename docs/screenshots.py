"""Make the manual's pictures by driving the real window. In the checkout:

xvfb-run -a -s "-screen 0 1440x900x24" .venv/bin/python -m docs.screenshots
"""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from tests.support.gui import build_page, click, control, type_into
from tokstudio.gui.app import open_window
from tokstudio.gui.theme import theme

IMAGES = Path(__file__).resolve().parent / "images"
TEXT = "The class statement defines a new type; 42 cafés in 東京 don't mind. 🙂"


def wait(milliseconds):
    """QTest.qWait would keep the GIL from the thread that loads the plots."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def settle(window):
    wait(500)
    while window.studio.jobs.busy():
        wait(100)
    wait(500)


def shoot(window, name):
    settle(window)
    window.grab().save(str(IMAGES / f"{name}.png"))


def tutorial(window):
    click(window, "Try a sample")
    shoot(window, "corpus")
    type_into(control(build_page(window, "model"), "Vocabulary size"), "4000")
    shoot(window, "model")
    click(window, "Train now")
    shoot(window, "train")
    page = build_page(window, "preview")
    settle(window)
    box = control(page, "Text")
    box.selectAll()
    box.insertPlainText(TEXT)
    shoot(window, "preview")
    page = build_page(window, "export")
    type_into(control(page, "Folder"), "my-tokenizer")
    shoot(window, "export")


def main():
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ["TOKSTUDIO_HOME"] = home
        os.chdir(home)
        application = QApplication([])
        window = open_window()
        theme.choose("light")
        window.resize(1160, 760)
        settle(window)
        tutorial(window)
        window.close()
        application.shutdown()
        os.chdir(IMAGES)


if __name__ == "__main__":
    main()

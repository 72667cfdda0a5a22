import gc
import os
import pickle

import pytest
from PySide6.QtCore import QObject, Signal

from tests.support.gui import settle
from tests.support.jobs import HELD, held_training, in_environment
from tokstudio.gui.keeping import Settings
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Jobs
from tokstudio.gui.theme import theme
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.window import MainWindow
from tokstudio.jobs.messages import Request


@pytest.fixture(scope="session")
def shared_jobs(qapp):
    """Worker processes for the whole run, since each takes a second or two to load the engine."""
    jobs = Jobs(warm_up=None)
    yield jobs
    jobs.close()


@pytest.fixture(autouse=True)
def garbage_dies_on_this_thread():
    """As in the application. All that a test made is still young, so this is quick."""
    gc.disable()
    yield
    gc.collect(1)
    gc.enable()


@pytest.fixture(autouse=True)
def light_theme(qapp):
    theme.choose("light")


@pytest.fixture
def jobs(shared_jobs, qtbot, monkeypatch):
    """The shared workers, with this test's environment. A bug in a job fails the test."""

    def submit(lane, ticket):
        request = ticket.request
        ticket.request = Request(in_environment, (dict(os.environ), pickle.dumps(request)))
        Jobs.submit(shared_jobs, lane, ticket)

    monkeypatch.setattr(shared_jobs, "submit", submit)
    faults = []
    shared_jobs.faulted.connect(faults.append)
    yield shared_jobs
    shared_jobs.abandon()
    settle(qtbot, shared_jobs)
    shared_jobs.faulted.disconnect()
    assert not faults, faults[0].details


@pytest.fixture
def studio(jobs, monkeypatch):
    monkeypatch.setattr(jobs, "close", jobs.abandon)
    studio = Studio(jobs, Settings())
    yield studio
    studio.close()


@pytest.fixture
def show(qtbot):
    """Show a widget, such as a page by itself, and return it."""

    def show(widget):
        qtbot.addWidget(widget)
        widget.resize(1024, 700)
        with qtbot.waitExposed(widget):
            widget.show()
        return widget

    return show


@pytest.fixture
def window(studio, show):
    window = MainWindow(studio.settings)
    window.attach(studio)
    show(window)
    window.build.start_checking()
    return window


@pytest.fixture
def answer(monkeypatch):
    """`answer("save_file", path)` or `answer("confirm", True)` stands in for that dialog."""
    return lambda name, value: monkeypatch.setattr(dialogs, name, lambda *_, **__: value)


class SlowTraining(QObject):
    """Holds the session's trainings at the stage `hold_at`, or "any", so a test can act there."""

    held = Signal()
    hold_at = None


@pytest.fixture
def slow_training(studio, monkeypatch):
    slow, start = SlowTraining(), studio.training.start

    def start_slowly(job, recipe, **options):
        start(held_training, recipe, slow.hold_at, **options)

    monkeypatch.setattr(studio.training, "start", start_slowly)
    studio.training.updated.connect(lambda update: update.stage == HELD and slow.held.emit())
    return slow

import pytest
from PySide6.QtCore import QObject

from tests.support.gui import PATIENCE, settle
from tests.support.jobs import count_up, echo, refuse
from tokstudio.gui.tasks import Lane, Task
from tokstudio.gui.widgets.states import Pace, ProgressPanel
from tokstudio.progress import Update


@pytest.fixture
def task_on(jobs):
    """Makes tasks that list their outcomes in `.heard`."""
    owner = QObject()

    def make(lane):
        task = Task(jobs, lane, owner)
        task.heard = heard = []
        task.finished.connect(heard.append)
        task.failed.connect(lambda error: heard.append(str(error)))
        task.cancelled.connect(lambda: heard.append("cancelled"))
        return task

    return make


def start_and_hear(qtbot, task, job):
    with qtbot.waitSignal(task.updated, timeout=PATIENCE):
        task.start(job)


def test_the_newest_request_wins(qtbot, jobs, task_on):
    task = task_on(Lane.PREVIEW)
    start_and_hear(qtbot, task, count_up)
    for number in range(50):
        task.start(echo, number)
    settle(qtbot, jobs)
    assert task.heard == [49]
    assert not task.running


def test_a_preview_does_not_wait_for_the_engine(qtbot, task_on):
    training, preview = task_on(Lane.ENGINE), task_on(Lane.PREVIEW)
    start_and_hear(qtbot, training, count_up)
    with qtbot.waitSignal(preview.failed, timeout=PATIENCE):
        preview.start(refuse)
    assert preview.heard == ["The cause. The remedy."]
    assert training.running


def test_a_queued_job_says_so_and_is_cancelled_at_once(qtbot, jobs, task_on):
    first, second = task_on(Lane.PREVIEW), task_on(Lane.PREVIEW)
    start_and_hear(qtbot, first, count_up)
    with qtbot.waitSignal(second.updated) as heard:
        second.start(echo, 1)
    assert heard.args[0].stage == "Waiting for another job"
    second.cancel()
    assert second.heard == ["cancelled"]
    first.keep()
    settle(qtbot, jobs)
    assert second.heard == ["cancelled"]
    assert first.heard[0] > 0


def test_a_job_ends_with_the_screen_that_started_it(qtbot, jobs, task_on):
    task = task_on(Lane.PREVIEW)
    start_and_hear(qtbot, task, count_up)
    task.deleteLater()
    settle(qtbot, jobs)
    assert task.heard == []


def test_the_progress_panel_follows_its_task(qtbot, jobs, task_on):
    task = task_on(Lane.PREVIEW)
    panel = ProgressPanel(task)
    qtbot.addWidget(panel)
    start_and_hear(qtbot, task, count_up)
    assert panel.isVisible() and panel.stage.text() == "Counting"
    panel.cancel.click()
    settle(qtbot, jobs)
    assert task.heard == ["cancelled"] and not panel.isVisible()


def test_pace_is_measured_within_a_stage():
    pace = Pace()
    pace.note(Update("Reading", 0, 100e6, "bytes"), 10)
    pace.note(Update("Reading", 20e6, 100e6, "bytes"), 12)
    assert pace.facts() == ["20 MB of 100 MB", "10 MB/s", "about 8.0 s left"]
    pace.note(Update("Merging", 1500, 32_000, "tokens"), 13)
    assert pace.facts() == ["1,500 of 32,000 tokens"]

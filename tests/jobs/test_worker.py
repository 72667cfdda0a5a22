import os
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from tests.support import jobs
from tests.support.processes import gone, wait_until
from tokstudio.jobs.lazy import lazy
from tokstudio.jobs.messages import Failed, Fault, Finished, Request, Stopped, WorkerDied
from tokstudio.jobs.worker import Control, Worker


def run(worker, name, *args, on_update=lambda control, update: None):
    control = Control()
    request = Request(getattr(jobs, name, lazy.display.absent), args)
    return worker.run(request, control, lambda update: on_update(control, update))


@pytest.fixture(scope="module")
def worker():
    worker = Worker()
    yield worker
    worker.close()


def test_one_process_runs_job_after_job(worker):
    assert run(worker, "echo", "é" * 3_000_000) == Finished("é" * 3_000_000)
    pid = worker.pid
    assert worker.run(Request(os.getpid), Control(), print) == Finished(pid)
    assert pid != os.getpid()


def test_what_a_job_keeps_in_its_thread_ends_with_it(worker):
    assert [run(worker, "visits_of_this_thread") for _ in "ab"] == [Finished(1)] * 2


def test_a_users_mistake_arrives_with_its_cause_and_remedy(worker):
    error = run(worker, "refuse").error
    assert (error.cause, error.remedy) == ("The cause.", "The remedy.")
    assert not isinstance(error, Fault)


@pytest.mark.parametrize(
    ("job", "detail"),
    [("panic", "index out of bounds"), ("unpicklable", "pickle"), ("absent", "absent")],
)
def test_a_bug_arrives_with_its_traceback_and_the_process_lives_on(worker, job, detail):
    pid = worker.start().process.pid
    outcome = run(worker, job)
    assert isinstance(outcome.error, Fault)
    assert "Traceback" in outcome.error.details and detail in outcome.error.details
    assert worker.pid == pid


def test_an_argument_that_cannot_be_sent_fails_only_its_job(worker):
    assert isinstance(run(worker, "echo", threading.Lock()).error, Fault)
    assert run(worker, "echo", 1) == Finished(1)


def test_a_job_that_obeys_cancel_keeps_its_process_and_the_next_job_runs(worker):
    pid = worker.start().process.pid
    assert run(worker, "count_up", on_update=lambda control, _: control.cancel(60)) == Stopped()
    assert run(worker, "echo", 1) == Finished(1)
    assert worker.pid == pid


def test_a_job_that_ignores_cancel_loses_its_process(worker):
    pid = worker.start().process.pid
    assert run(worker, "deaf", on_update=lambda control, _: control.cancel()) == Stopped()
    assert gone(pid)
    assert run(worker, "echo", 1) == Finished(1)


def test_processes_that_a_job_started_end_with_it(worker):
    helpers = []

    def cancel(control, update):
        helpers.append(update.partial)
        control.cancel()

    assert run(worker, "start_helper", on_update=cancel) == Stopped()
    wait_until(lambda: gone(helpers[0]))


def test_stop_and_keep_finishes_with_what_there_is(worker):
    updates = []

    def keep(control, update):
        updates.append(update)
        control.keep()

    outcome = run(worker, "count_up", on_update=keep)
    assert outcome.value >= updates[0].done >= 1
    assert (updates[0].stage, updates[0].partial) == ("Counting", "so far")


def test_a_killed_process_is_explained_and_replaced(worker):
    outcome = run(worker, "deaf", on_update=lambda *_: psutil.Process(worker.pid).kill())
    assert isinstance(outcome, Failed) and isinstance(outcome.error, WorkerDied)
    assert "settings are kept" in str(outcome.error)
    assert run(worker, "echo", 1) == Finished(1)


def test_a_process_killed_while_idle_is_replaced_without_a_word(worker):
    process = worker.start().process
    process.kill()
    process.join()
    assert run(worker, "echo", 1) == Finished(1)


def test_warm_up_gives_way_to_a_job_and_is_taken_up_again():
    notes = Path(os.environ["TOKSTUDIO_HOME"]) / "warm-up"
    notes.touch()
    worker = Worker(jobs.warm_up)
    try:
        worker.start()
        wait_until(lambda: notes.read_text().count("started") == 1)
        assert run(worker, "echo", 1) == Finished(1)
        wait_until(lambda: notes.read_text().count("started") == 2)
    finally:
        worker.close()


def test_a_failing_warm_up_does_not_fail_jobs():
    worker = Worker(jobs.panic)
    try:
        assert run(worker, "echo", 1) == Finished(1)
    finally:
        worker.close()


def test_a_busy_worker_exits_quietly_when_its_parent_is_killed():
    script = (
        "from tokstudio.jobs.worker import *\n"
        "from tests.support.jobs import deaf\n"
        "worker = Worker()\n"
        "announce = lambda update: print(worker.pid, flush=True)\n"
        "worker.run(Request(deaf), Control(), announce)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    root = Path(__file__).parents[2]
    with subprocess.Popen([sys.executable, "-c", script], cwd=root, **pipes) as parent:
        pid = int(parent.stdout.readline())
        parent.kill()
        assert parent.communicate(timeout=120) == (b"", b"")
    wait_until(lambda: gone(pid))

"""Jobs for tests to run in a worker process."""

import multiprocessing
import os
import pickle
import threading
import time
from pathlib import Path

from tokstudio.errors import Cancelled, TokstudioError
from tokstudio.jobs.server import call
from tokstudio.progress import Progress

HELD = "Held by the test"


def in_environment(environment, request, progress):
    """A worker outlives a test, and must see each test's own home folder."""
    os.environ.clear()
    os.environ.update(environment)
    return call(pickle.loads(request), progress)


def echo(value):
    return value


def refuse():
    raise TokstudioError("The cause.", "The remedy.")


def panic():
    class PanicException(BaseException):
        pass

    raise PanicException("index out of bounds")


def unpicklable():
    return lambda: None


def count_up(progress):
    """Runs until it is cancelled or asked to keep what it has."""
    done = 0
    while not progress.keep_requested():
        done += 1
        progress.report("Counting", done, partial=lambda: "so far")
        time.sleep(0.005)
    return done


def deaf(progress):
    progress.report("Not listening")
    time.sleep(600)


def warm_up(progress):
    """Notes each start in a file, and ends once that file says so."""
    notes = Path(os.environ["TOKSTUDIO_HOME"]) / "warm-up"
    with notes.open("a") as file:
        file.write("started\n")
    while "finish" not in notes.read_text():
        progress.check()
        time.sleep(0.005)


def start_helper(progress):
    helper = multiprocessing.get_context("spawn").Process(target=time.sleep, args=(600,))
    helper.start()
    progress.report("Waiting", partial=lambda: helper.pid)
    helper.join()


def held_training(recipe, hold_at, progress, **options):
    """A real training that waits at a stage's first report, until it is told to stop."""
    from tokstudio.workflows.train import train_and_save

    def listen(update):
        progress.report(update.stage, update.done, update.total, partial=lambda: update.partial)
        if hold_at in ("any", update.stage):
            progress.report(HELD)
            while not (progress.keep_requested() or cancelled()):
                time.sleep(0.005)

    def cancelled():
        try:
            progress.check()
        except Cancelled:
            return True
        return False

    inner = Progress(listen, cancelled=cancelled, keep_requested=progress.keep_requested)
    return train_and_save(recipe, progress=inner, **options)


_thread = threading.local()


def visits_of_this_thread():
    _thread.visits = getattr(_thread, "visits", 0) + 1
    return _thread.visits

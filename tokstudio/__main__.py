"""The `tokstudio` program: the window with no arguments, else the command line."""

import atexit
import gc
import multiprocessing
import os
import sys

from tokstudio.errors import TokstudioError


def main() -> None:
    # Worker processes import this file too, and the window should not wait for the commands.
    multiprocessing.freeze_support()
    # Collecting Numba's objects on the way out would take a quarter of a short command.
    atexit.register(gc.freeze)
    # Nothing here multiplies large matrices, and idle BLAS threads spin while NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.argv[1:] == ["--try-chat-template"]:  # A bundle has no other program to start for it.
        from tokstudio.recipe.chat.sandbox import serve

        serve()
        return
    if sys.argv[1:] == ["--extract-documents"]:
        from tokstudio.corpus.extraction import serving

        serving.serve()
        return
    if sys.argv[1:]:
        try:
            if sys.argv[1] in ("train", "extend", "shrink", "retrain"):
                from tokstudio.cli.exporter import WORKER

                WORKER.start()  # Its imports are the longest path, so they wait for no others.
            from tokstudio.cli.main import main as run_command

            run_command()
        except KeyboardInterrupt:  # The commands catch it themselves, once they are loaded.
            sys.exit(130)
        return
    from tokstudio.gui.launch import launch

    try:
        sys.exit(launch())
    except TokstudioError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()

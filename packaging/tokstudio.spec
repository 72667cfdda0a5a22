"""PyInstaller's description of the bundle. Build it with `python packaging/run.py bundle`."""

import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.utils.hooks import collect_all, collect_data_files, collect_submodules, copy_metadata

root = Path(SPECPATH).parent
icon = str(root / "build" / {"darwin": "tokstudio.icns"}.get(sys.platform, "tokstudio.ico"))
chardet_data, chardet_binaries, chardet_modules = collect_all("chardet")
# transformers finds its modules by reading its own source folder, and then imports them by name.
transformers_sources = collect_data_files("transformers", include_py_files=True, excludes=["**/*.pyc"])
# resiliparse makes its modules when it is loaded.
resiliparse_modules = [f"resiliparse.{name}" for name in ("_resiliparse", "extract", "parse")]
# The count cache asks for these.
extractor_versions = [*copy_metadata("pypdfium2"), *copy_metadata("resiliparse")]

analysis = Analysis(
    [str(root / "tokstudio" / "__main__.py")],
    pathex=[str(root)],
    binaries=chardet_binaries,
    datas=[(str(root / "resources"), "tokstudio/resources"), *chardet_data, *collect_data_files("iso639"), *transformers_sources, *extractor_versions],
    # Pages and jobs are imported by name, where PyInstaller cannot see them.
    hiddenimports=[*collect_submodules("tokstudio"), *chardet_modules, *resiliparse_modules, "fsspec.implementations.http", "transformers.models.auto.tokenization_auto", "transformers.convert_slow_tokenizer"],
    excludes=["tkinter", "gcsfs", "s3fs", "PySide6.QtQml", "PySide6.QtQuick"],
    # Numba caches a compiled function only if it can find the function's source file.
    module_collection_mode={"tokstudio": "py"},
)
archive = PYZ(analysis.pure)


def program(name, *, console):
    return EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)


# Windows and macOS keep programs for the desktop and for the terminal apart.
if sys.platform == "linux":
    programs = [program("tokstudio", console=True)]
else:
    programs = [program("tokstudio-window", console=False), program("tokstudio", console=True)]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="tokstudio")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="tokstudio.app",
        icon=icon,
        info_plist={"CFBundleExecutable": "tokstudio-window", "LSBackgroundOnly": False},
    )

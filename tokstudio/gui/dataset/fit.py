"""The Model fit page: whether a model takes these rows."""

from __future__ import annotations

from PySide6.QtWidgets import QLineEdit

from tokstudio.dataset.fit import Config, fit, positions
from tokstudio.gui.dataset.job import DatasetJob, DatasetPage
from tokstudio.gui.tasks import Lane
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.banner import Action, Banner
from tokstudio.gui.widgets.boxes import STRETCH, add, clear, column, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.states import ProgressPanel
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.widgets.tiles import Tile
from tokstudio.jobs.lazy import lazy

_CAVEAT = (
    "Fitting is about sizes. A trained model also needs the tokenizer that it was trained with: "
    "to it, another tokenizer's ids mean other words."
)


class FitPage(DatasetPage):
    def __init__(self, job: DatasetJob) -> None:
        super().__init__(job)
        self.model = QLineEdit(placeholderText="config.json, a model's folder or owner/name")
        self.model.setAccessibleName("Model")
        self._config: Config | None = None
        self._shown: object = None
        self._findings = column()
        self._failure = Banner()
        self._task = job.studio.task(Lane.FILES, self, self._set_config, self._failure.show_error)
        browse = Button("Browse…", self._browse, icon="folder")
        chooser = row((self.model, 1), browse, Button("Check", self._check))
        hint = "Only its config.json is read."
        tile = Tile("Model", chooser, self._failure, self._findings, hint=hint)
        caveat = Label(_CAVEAT, "caption", wrap=True)
        add(self.body, tile, ProgressPanel(self._task), caveat, STRETCH)
        self.model.returnPressed.connect(self._check)

    def refresh(self) -> None:
        plan, config = self.job.plan, self._config
        if (plan, config) == self._shown:
            return
        self._shown = (plan, config)
        clear(self._findings)
        if plan is None or config is None:
            return
        for finding in fit(plan, config):
            fails, fixes = finding.status == "fail", list[Action]()
            if fails and finding.name == "length":
                fixes.append((f"Use {positions(config):,}", self._shorten))
            text = f"{finding.detail} {finding.remedy}".strip()
            add(self._findings, Banner(text, "danger" if fails else "success", *fixes))

    def _shorten(self) -> None:
        self.job.update({"max_length": positions(self._config or {})})

    def _browse(self) -> None:
        if path := dialogs.open_file(self, "Open a model's config.json", "JSON (*.json)"):
            self.model.setText(str(path))
            self._check()

    def _check(self) -> None:
        self._set_config(None)
        self._failure.clear()
        if name := self.model.text().strip():
            self._task.start(lazy.workflows.check_fit.model_config, name)

    def _set_config(self, config: Config | None) -> None:
        self._config = config
        self.refresh()

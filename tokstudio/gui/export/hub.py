"""Uploading to the Hub. Nothing here uses the network until the user presses a button."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSignalBlocker, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QLineEdit, QScrollArea, QWidget

from tokstudio.errors import TokstudioError
from tokstudio.gui.studio import Studio
from tokstudio.gui.tasks import Lane, Result, Task
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import add, column, panel, row
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.options_form import ComboBox
from tokstudio.gui.widgets.states import ProgressPanel
from tokstudio.gui.widgets.text import Label, describe
from tokstudio.gui.widgets.tiles import Snippet, Tile
from tokstudio.hub.errors import SignInNeeded
from tokstudio.hub.names import Account, Token, name_problem, new_token_url
from tokstudio.jobs.lazy import lazy
from tokstudio.jobs.messages import P
from tokstudio.publish.card import load_snippet
from tokstudio.publish.push_plan import PushPlan, PushResult

if TYPE_CHECKING:
    from tokstudio.workflows.result import TrainResult


class HubTile(Tile):
    def __init__(self, studio: Studio) -> None:
        accounts = Button("Show my organisations", self.sign_in, kind="quiet")
        super().__init__("Upload to the Hugging Face Hub", actions=[accounts])
        self._accounts = accounts
        self._result: TrainResult | None = None
        self._retry: Callable[[], None] = self.upload
        self._then: Callable[[Any], None] = self._signed_in
        self.button = Button("Upload", self.upload, icon="upload")
        self.form = HubForm(self.button)
        self.form.changed.connect(self._reset)
        self.banner = Banner()
        self.snippet = Snippet("Load it from the Hub")
        self._task: Task[object] = studio.task(
            Lane.FILES, self, lambda value: self._then(value), self._failed
        )
        self._task.cancelled.connect(self._cancelled)
        self._task.at_stake = "An upload"
        self._task.running_changed.connect(self._set_busy)
        self._task.running_changed.connect(lambda: QTimer.singleShot(50, self, self._reveal))
        add(self.body, self.form, ProgressPanel(self._task), self.banner, self.snippet)
        self.snippet.hide()
        login = studio.task(Lane.FILES, self, self.form.sign_in.setHidden)
        login.start(lazy.hub.upload.has_login)

    def set_result(self, result: TrainResult) -> None:
        self._result = result
        self._reset()
        if self._task.running:
            self._task.drop()
            self._cancelled()

    def sign_in(self) -> None:
        self._retry = self.sign_in
        self._sign_in(self._signed_in)

    def upload(self) -> None:
        self._retry = self.upload
        if self.form.remember.isChecked():
            self._sign_in(lambda _: self._plan())
        else:
            self._plan()

    def _run(
        self,
        then: Callable[[Result], None],
        job: Callable[P, Result],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> None:
        self._reset()
        self._then = then
        self._task.start(job, *args, **kwargs)

    def _sign_in(self, then: Callable[[Account], None]) -> None:
        token, remember = self.form.pasted_token, self.form.remember.isChecked()
        self._run(then, lazy.workflows.push.sign_in, token, remember=remember)

    def _signed_in(self, account: Account) -> None:
        self.form.show_account(account)
        owners = ", ".join(account.places)
        self.banner.show_message(f"Signed in. You may write to: {owners}.", "success")

    def _plan(self) -> None:
        form = self.form
        if self._result is not None:
            self._run(
                self._planned,
                lazy.workflows.push.plan_push,
                self._result,
                form.repo,
                private=form.private,
                pull_request=form.pull_request.isChecked(),
                token=form.pasted_token,
            )

    def _planned(self, plan: PushPlan) -> None:
        title, action = "Upload what may be secret?", "Upload anyway"
        if plan.secrets and not dialogs.confirm(self, title, plan.secrets_warning(), action):
            self.banner.show_message("Nothing was uploaded.")
            return
        go_ahead = partial(self._push, plan)
        if plan.commit is None or not (plan.changes.written or plan.changes.removed):
            go_ahead()
            return
        label = "Open the pull request" if plan.pull_request else "Make these changes"
        self.banner.show_message(
            "\n".join(plan.lines()),
            "warning" if plan.needs_yes else "info",
            (label, go_ahead),
            ("Cancel", self._reset),
        )

    def _push(self, plan: PushPlan) -> None:
        self._run(self._pushed, lazy.workflows.push.carry_out, plan, token=self.form.pasted_token)

    def _pushed(self, result: PushResult) -> None:
        visit = ("Open on the Hub", lambda: QDesktopServices.openUrl(QUrl(result.url)))
        self.banner.show_message(f"{result.summary}\n{result.url}", "success", visit)
        self.snippet.set_text(load_snippet(result.repo))
        self.snippet.show()

    def _failed(self, error: TokstudioError) -> None:
        message = str(error)
        if isinstance(error, SignInNeeded):
            self.form.sign_in.show()
            self.form.token.setFocus()
            if "hf auth login" in message:  # The window has a field for that.
                message = f"{error.cause} Paste an access token that may write."
        self.banner.show_message(message, "danger", ("Retry", self._retry))

    def _cancelled(self) -> None:
        self.banner.show_message("Cancelled. A commit that had already been sent may still arrive.")

    def _set_busy(self, busy: bool) -> None:
        if busy:
            self.setFocus()  # A control that is disabled would drop the keyboard's place.
        self.form.setDisabled(busy)
        self._accounts.setDisabled(busy)

    def _reveal(self) -> None:
        """Scroll to the tile once it has grown: it is often at the lower edge of the page."""
        for area in self.window().findChildren(QScrollArea):
            if area.isAncestorOf(self):
                area.ensureWidgetVisible(self, 0, 0)

    def _reset(self) -> None:
        """A plan or an outcome holds only for the fields and the result that it was made from."""
        self.banner.clear()
        self.snippet.hide()
        self.button.setEnabled(not self.form.problem())


class HubForm(QWidget):
    """`button` sits at the end of the repository's row. Nothing typed here is ever saved."""

    changed = Signal()

    def __init__(self, button: QWidget) -> None:
        super().__init__()
        self.token = QLineEdit(placeholderText="Paste an access token that may write")
        self.token.setEchoMode(QLineEdit.EchoMode.Password)
        self.token.setAccessibleName("Access token")
        self.remember = QCheckBox("Remember")
        describe(self.remember, "Remember", "Keeps the token as `hf auth login` does, unencrypted.")
        make = Button("Make a token", _open_token_page, kind="quiet", icon="link")
        self.sign_in = panel(row((self.token, 1), self.remember, make))
        self.sign_in.hide()
        self.owner = ComboBox()
        self.owner.setEditable(True)
        self.owner.setInsertPolicy(ComboBox.InsertPolicy.NoInsert)
        if typed := self.owner.lineEdit():
            typed.setPlaceholderText("Your account")
        describe(self.owner, "Owner", "Your account, or an organisation.")
        self.name = QLineEdit("my-tokenizer")
        self.name.setAccessibleName("Repository name")
        self.visibility = ComboBox()
        self.visibility.addItems(["Private", "Public"])
        self.visibility.setMinimumContentsLength(6)
        describe(self.visibility, "Visibility", "A repository that exists keeps its own.")
        self.pull_request = QCheckBox("Open a pull request instead of committing")
        self.pull_request.setAccessibleName("Open a pull request")
        self._problem = Banner()
        place = row((self.owner, 2), Label("/", "muted"), (self.name, 3), self.visibility, button)
        self.setLayout(column(self.sign_in, place, self._problem, self.pull_request))
        for edited in (
            self.token.textChanged,
            self.owner.editTextChanged,
            self.name.textChanged,
            self.visibility.currentIndexChanged,
            self.pull_request.toggled,
        ):
            edited.connect(self._edited)

    @property
    def repo(self) -> str:
        return "/".join(filter(None, (self.owner.currentText().strip(), self.name.text().strip())))

    @property
    def private(self) -> bool:
        return self.visibility.currentIndex() == 0

    @property
    def pasted_token(self) -> Token:
        """Empty where the standard login is to be used."""
        return Token(self.token.text().strip())

    def problem(self) -> str:
        owner = self.owner.currentText().strip()
        if owner and (problem := name_problem(owner)):
            return f"Owner: {problem}"
        return name_problem(self.name.text().strip())

    def show_account(self, account: Account) -> None:
        chosen = self.owner.currentText()
        with QSignalBlocker(self.owner):
            self.owner.clear()
            self.owner.addItems(list(account.owners))
            self.owner.setEditText(chosen or next(iter(account.owners), ""))

    def _edited(self, *_: object) -> None:
        self._problem.show_message(self.problem(), "danger")
        self.changed.emit()


def _open_token_page() -> None:
    QDesktopServices.openUrl(QUrl(new_token_url()))

"""Uploading to the Hub. Nothing here uses the network until the user presses a button."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QScrollArea

from tokstudio.errors import TokstudioError
from tokstudio.gui.session import Session
from tokstudio.gui.tasks import Lane, Result
from tokstudio.gui.widgets import dialogs
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.buttons import Button
from tokstudio.gui.widgets.cards import Card
from tokstudio.gui.widgets.layout import add
from tokstudio.gui.widgets.progress_panel import ProgressPanel
from tokstudio.gui.widgets.snippet import Snippet
from tokstudio.gui.wizard.hub_form import HubForm
from tokstudio.hub.account import Account
from tokstudio.hub.errors import SignInNeeded
from tokstudio.jobs.lazy import lazy
from tokstudio.jobs.messages import P
from tokstudio.publish.push_plan import PushPlan, PushResult
from tokstudio.publish.snippet import load_snippet

if TYPE_CHECKING:
    from tokstudio.workflows.result import TrainResult


class HubCard(Card):
    def __init__(self, session: Session) -> None:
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
        self._task = session.task(Lane.FILES, self)
        self._task.finished.connect(lambda value: self._then(value))
        self._task.failed.connect(self._failed)
        self._task.cancelled.connect(self._cancelled)
        self._task.running_changed.connect(self._set_busy)
        self._task.running_changed.connect(lambda: QTimer.singleShot(50, self, self._reveal))
        add(self.body, self.form, ProgressPanel(self._task), self.banner, self.snippet)
        self.snippet.hide()
        login = session.task(Lane.FILES, self)
        login.finished.connect(self.form.sign_in.setHidden)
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
        owners = ", ".join([account.user, *account.organisations])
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
        """Scroll to the card once it has grown: it is often at the lower edge of the page."""
        for area in self.window().findChildren(QScrollArea):
            if area.isAncestorOf(self):
                area.ensureWidgetVisible(self, 0, 0)

    def _reset(self) -> None:
        """A plan or an outcome holds only for the fields and the result that it was made from."""
        self.banner.clear()
        self.snippet.hide()
        self.button.setEnabled(not self.form.problem())

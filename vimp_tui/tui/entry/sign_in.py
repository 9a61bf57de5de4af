"""The screen that tells a player how to get a lobby's token, and takes it."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.events import Paste
from textual.widgets import Input, Static

from vimp_tui.errors import UsageError
from vimp_tui.lobby.pasted_token import COPY_COMMAND, MAX_PASTE, describe, token_in
from vimp_tui.tui.entry.account import Account
from vimp_tui.tui.menus.rows import ActionRow
from vimp_tui.tui.menus.screen import MenuScreen, Pane, Problem

NOTICE_S = 8


class SignInScreen(MenuScreen[bool]):
    """The screen for signing in and out. It ends with whether a token was given."""

    DEFAULT_CSS = """
    SignInScreen {
        align: center middle;
        Pane { width: 76; max-width: 100%; max-height: 100%; }
        #steps, Input { margin: 1 0; }
        Input.-textual-compact { padding: 0 1; }
        Problem { padding: 0; margin-bottom: 1; }
    }
    """
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "cancel", "back"),
    ]

    def __init__(self, account: Account) -> None:
        super().__init__(str(account.origin))
        self._account = account
        self._field = _TokenInput(placeholder="Paste the token here", password=True, compact=True)
        self._problem = Problem()

    def compose_body(self) -> ComposeResult:
        account = self._account
        if account.token and not account.problem:
            standing = describe(account.origin, account.token)
        else:
            standing = f"{account.problem}. This lobby admits only players with a token."
        steps = Content.assemble(
            "1. Open ",
            (str(account.origin), "bold"),
            " in a browser, and sign in there.\n2. Open the browser's console (F12), and run\n   ",
            (COPY_COMMAND, "bold $text-accent"),
            "\n3. Paste below, and press Enter. The token stays hidden.",
        )
        with Pane("Sign in"):
            yield Static(Content.styled(standing, "bold"))
            yield Static(steps, id="steps")
            yield self._field
            yield self._problem
            yield ActionRow("Sign in", self._sign_in)
            yield ActionRow("Copy the command of step 2", self._copy)
            if account.nick:
                yield ActionRow("Sign out", lambda: self.call_next(self._sign_out))

    def on_paste(self, event: Paste) -> None:
        self._field.focus().post_message(Paste(event.text))

    def action_cancel(self) -> None:
        self.finish(False)

    def _sign_in(self) -> None:
        pasted, self._field.value = self._field.value, ""
        try:
            token = token_in(pasted)
        except UsageError as error:
            self._problem.show(str(error))
            self._field.focus()
        else:
            self.run_worker(self._keep(token))

    on_input_submitted = _sign_in

    async def _keep(self, token: str) -> None:
        kept = await self._account.sign_in(token)
        self.notify(kept, timeout=NOTICE_S, markup=False)
        self.finish(True)

    async def _sign_out(self) -> None:
        try:
            await self._account.sign_out()
        except UsageError as error:
            self._problem.show(str(error))
        else:
            self.finish(False)

    def _copy(self) -> None:
        self.app.copy_to_clipboard(COPY_COMMAND)
        self.notify("Copied, if this terminal allows it")


class _TokenInput(Input):
    """A field that takes all of a paste, where Textual's would take only its first line."""

    def on_paste(self, event: Paste) -> None:
        event.prevent_default().stop()
        self.value = " ".join(event.text[:MAX_PASTE].split())
        self.cursor_position = len(self.value)

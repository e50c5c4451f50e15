"""Asks the person at the terminal one question, on a thread of its own so that the run goes on."""

import os
import select
import sys
import termios
import threading
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import click

from ...compiler.errors import UserError
from ...runtime.control import steering
from ...runtime.model.events import Question
from ...runtime.storage.run_folders import RunFolder
from ..views.messages import error_page
from ..views.page import BLANK, Line, Span
from ..views.patch import patch_page
from ..views.questions import question_page
from .output import tell

_MAX_DIFF_LINES = 200


class Withdrawn(Exception):
    """The question no longer needs an answer."""


class QuestionPrompt(threading.Thread):
    def __init__(self, folder: RunFolder, question: Question) -> None:
        super().__init__(daemon=True)
        self.folder = folder
        self.question = question
        self._withdrawn_because = ""
        self._draft: Path | None = None

    def withdraw(self, why: str) -> None:
        self._withdrawn_because = self._withdrawn_because or why

    def run(self) -> None:
        try:
            # Keys that were pressed before the question appeared must not answer it.
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
            tell(question_page(self.question))
            self._show_diff(_MAX_DIFF_LINES)
            while not self._ask_once():
                pass
        except Withdrawn:
            kept = f" Your edit is kept in {self._draft}." if self._draft else ""
            tell([BLANK, Line(f"The question is withdrawn: {self._withdrawn_because}.{kept}")])
        except (EOFError, OSError, termios.error):
            self._pause_run()
        except Exception:
            self._pause_run()
            raise

    def _pause_run(self) -> None:
        """Without a working prompt, an attended run would wait for an answer forever."""
        with suppress(UserError):
            steering.pause(self.folder)

    def _ask_once(self) -> bool:
        """Reads and carries out one action. Like each action, it returns whether the prompt is done."""
        actions = {
            "approve": self._approve,
            "edit": self._edit,
            "reject": self._reject,
            "view": self._view,
            "later": self._later,
        }
        if not self.question.plan:
            del actions["edit"]
        tell([BLANK])
        menu = ", ".join(f"[{name[0]}]{name[1:]}" for name in actions)
        answer = self._read(f"{menu}? ").lower()
        answer = {"y": "approve", "yes": "approve", "n": "reject", "no": "reject"}.get(answer, answer)
        try:
            for name, action in actions.items():
                if answer in (name, name[0]):
                    return action()
        except UserError as user_error:
            tell(error_page(user_error))
        except click.ClickException as error:
            tell(error_page(UserError(f"{error.message}.", "Set EDITOR to an editor that is installed.")))
        return False

    def _approve(self) -> bool:
        question = "Approve the plan as proposed, without your edit?"
        if self._draft and not self._confirm(question, default=False):
            return False
        return self._decide(approved=True)

    def _reject(self) -> bool:
        reason = self._read("What should change? ")
        if not reason:
            return False
        return self._decide(approved=False, reason=reason)

    def _edit(self) -> bool:
        self._draft = self._draft or plan_file(self.folder, self.question)
        click.edit(filename=str(self._draft))
        if not self._confirm("Approve the plan as you have saved it?", default=True):
            return False
        try:
            return self._decide(approved=True, edit=self._draft)
        except UserError as error:
            tell([*error_page(error), Line(Span("Your edit is kept: `e` opens it again.", "warning"))])
            return False

    def _view(self) -> bool:
        tell(question_page(self.question, with_briefs=True))
        self._show_diff(None)
        return False

    def _later(self) -> bool:
        steering.pause(self.folder)
        return True

    def _decide(self, *, approved: bool, reason: str = "", edit: Path | None = None) -> bool:
        if self._withdrawn_because:
            raise Withdrawn
        steering.decide(self.folder, approved=approved, question=self.question.id, reason=reason, edit=edit)
        return True

    def _show_diff(self, most: int | None) -> None:
        from ...runtime.control.results import diff_between

        if self.question.diff:
            lines = list(patch_page(diff_between(self.folder, *self.question.diff)))
            tell([BLANK, *lines[:most]])
            if most and len(lines) > most:
                tell([Line(Span(f"… {len(lines) - most:,} more lines: `v` shows them all.", "warning"))])

    def _confirm(self, question: str, *, default: bool) -> bool:
        answer = self._read(f"{question} {'[Y/n]' if default else '[y/N]'} ")
        return answer.lower() in ("y", "yes") if answer else default

    def _read(self, prompt: str) -> str:
        """Polls stdin instead of blocking on it, so that the question can be withdrawn meanwhile."""
        print(prompt, end="", file=sys.stderr, flush=True)
        while not self._withdrawn_because:
            ready, _, _ = select.select([sys.stdin], [], [], 0.1)
            if ready:
                line = os.read(sys.stdin.fileno(), 1 << 16)
                if not line:
                    raise EOFError
                return line.decode(errors="replace").strip()
        raise Withdrawn


_PLAN_FILE_HEADER = """\
# Change, add or remove tasks, then save and close.
# A task has an id, a title, a brief and the paths that it owns. It may have needs, a role and retires.
"""


def plan_file(folder: RunFolder, question: Question) -> Path:
    """Returns a file in which to edit the plan. It is kept with the run, so edits survive a crash."""
    from ...compiler.yaml.dumper import as_yaml

    path = folder.path / f"{quote(question.id, safe='')[-100:]}.yaml"
    if not path.exists():
        tasks = (question.handoff or {}).get("tasks", [])
        path.write_text(_PLAN_FILE_HEADER + as_yaml({"tasks": tasks}), "utf-8")
    return path

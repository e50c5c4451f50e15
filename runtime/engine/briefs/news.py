"""Writes what an agent is told when its conversation goes on: only what has changed since its last job."""

from ...model.state import JobRun, Run, Task
from ..formatting import listing, paragraphs, section
from . import history

_CUT_SHORT = (
    "You were interrupted, through no fault of yours. Go on from where you stopped, and do not repeat "
    "what is done. If your last command has no result, look at what it did before you run it again."
)
_WHAT_IS_GONE = "Processes that you started have ended, and your temporary folder is a new one."
_WHAT_IS_RESET = (
    "The checkout was set up again, so files that git ignores, such as packages that you installed, "
    "may be gone."
)
_ENDING = "Your task and its rules are the same. End with one JSON object that fits the same schema."


def after_interruption(run: Run, last: JobRun) -> str:
    """Returns the news after an outage or a resume, within one attempt."""
    reset = _WHAT_IS_RESET if last.outcome else ""
    return paragraphs(_CUT_SHORT, _WHAT_IS_GONE, reset, _messages(run, last), _ENDING)


def for_retry(run: Run, task: Task, last: JobRun) -> str:
    return paragraphs(
        history.last_attempt(task),
        _landed(run, last),
        _messages(run, last),
        section(
            "Your next attempt",
            "You have all of your turns and time again. In your answer, cover the work of every attempt.",
            _WHAT_IS_GONE,
            _WHAT_IS_RESET,
            _ENDING,
        ),
    )


def _landed(run: Run, last: JobRun) -> str:
    files: dict[str, None] = {}
    for task in run.landed[last.attempt_landed_before :]:
        files.update(dict.fromkeys(task.files))
    if not files:
        return ""
    return section(
        "What has landed since",
        f"Other tasks changed these files, which your checkout now has:\n{listing(list(files))}",
    )


def _messages(run: Run, last: JobRun) -> str:
    said = run.messages[last.messages_before :]
    return section("New messages from the person who runs the team", listing(said, most=len(said)))

"""The routes of the page's API. Each is a thin call to the code that the terminal's commands use."""

import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ...compiler.errors import UserError
from ...runtime.control import steering
from ...runtime.control.live_flag import require_live
from ...runtime.control.preflight import Problem
from ...runtime.git.repository import Repository
from ...runtime.git.store import Store
from ...runtime.storage.large_handoff import as_dict
from ...runtime.storage.run_folders import RunFolder, Runs
from . import setup_options, task_details, team_drafts
from .control import Control, Decision
from .run_index import RunIndex
from .team_drafts import TeamDraft

STATIC = Path(__file__).with_name("static")
MAX_BODY = 16 * 2**20
T = TypeVar("T")


class Query(msgspec.Struct, frozen=True):
    """The parameters that any request can have in its path or its query string."""

    run: str = ""
    preset: str = ""
    task: str = ""
    question: str = ""
    path: str = ""
    search: str = ""
    job: int = 0
    since: int = 0
    limit: int = 50
    download: bool = False


class SayRequest(msgspec.Struct, frozen=True):
    text: str


class ResumeRequest(msgspec.Struct, frozen=True):
    retry_blocked: bool = False
    limits: tuple[str, ...] = ()


def create_app(repository: Repository) -> Starlette:
    run_index = RunIndex(Runs.of(repository.root), repository.git)
    control = Control(repository)

    def folder(query: Query) -> RunFolder:
        return run_index.folder(query.run)

    def start(draft: TeamDraft) -> object:
        require_live(os.environ, "orchestrate ui")
        team_drafts.plan_of(repository.root, draft)  # A team that does not compile is not saved.
        team_drafts.save(repository.root, draft)
        return {"run": control.start(draft)}

    def task(query: Query) -> task_details.TaskDetails:
        return run_index.ask(query.run, lambda follower: task_details.task_details(follower.run, query.task))

    def diff(query: Query) -> object:
        if query.task:
            ends = task_details.task_ends(folder(query), task(query))
        else:
            ends = run_index.ask(
                query.run, lambda follower: task_details.diff_ends(follower.run, query.question)
            )
        if query.download:
            return _download(f"{query.run}.patch", Store(folder(query).kept_store()).exact_patch(*ends))
        return task_details.start_of_diff(folder(query), *ends)

    def artifact(query: Query) -> Response:
        return _download(query.path, task_details.artifact(folder(query), task(query), query.path))

    def changes(query: Query) -> object:
        return run_index.ask(query.run, lambda follower: follower.since(query.since))

    def resume(query: Query, body: ResumeRequest) -> None:
        control.resume(folder(query), body.limits, retry_blocked=body.retry_blocked)

    return Starlette(
        routes=[
            Route("/", _index),
            Mount("/static", StaticFiles(directory=STATIC)),
            _get("setup-options", lambda _: setup_options.setup_options(repository.root)),
            _get("presets/{preset}", lambda query: team_drafts.open_preset(repository.root, query.preset)),
            _post("preview", TeamDraft, lambda _, draft: team_drafts.review(repository, draft)),
            _post("save", TeamDraft, lambda _, draft: team_drafts.save(repository.root, draft)),
            _post("start", TeamDraft, lambda _, draft: start(draft)),
            _get("runs", lambda query: run_index.listing(query.search, query.limit)),
            _get("runs/{run}", changes),
            _get("runs/{run}/task", task),
            _get("runs/{run}/diff", diff),
            _get("runs/{run}/artifact", artifact),
            _get("runs/{run}/log", lambda query: task_details.end_of_log(folder(query), query.job)),
            _post("runs/{run}/decide", Decision, lambda query, body: control.decide(folder(query), body)),
            _post("runs/{run}/say", SayRequest, lambda query, body: steering.say(folder(query), body.text)),
            _post("runs/{run}/pause", object, lambda query, _: steering.pause(folder(query))),
            _post("runs/{run}/cancel", object, lambda query, _: control.cancel(folder(query))),
            _post("runs/{run}/resume", ResumeRequest, resume),
        ]
    )


def _index(_: Request) -> Response:
    return FileResponse(STATIC / "index.html")


def _get(path: str, handler: Callable[[Query], object]) -> Route:
    return Route(f"/api/{path}", _endpoint(lambda query, _: handler(query)))


def _post(path: str, body: type[T], handler: Callable[[Query, T], object]) -> Route:
    endpoint = _endpoint(lambda query, sent: handler(query, msgspec.json.decode(sent, type=body)))
    return Route(f"/api/{path}", endpoint, methods=["POST"])


def _endpoint(handler: Callable[[Query, bytes], object]) -> Callable[[Request], Awaitable[Response]]:
    async def respond(request: Request) -> Response:
        try:
            query = msgspec.convert({**request.query_params, **request.path_params}, Query, strict=False)
            result = await run_in_threadpool(handler, query, await _body(request))
        except UserError as user_error:
            return _json(Problem.of(user_error), 409)
        except OSError as error:
            return _json(Problem(f"{error}.", "Check the path, its permissions and its disk."), 409)
        except (msgspec.DecodeError, UnicodeError) as error:
            return _json(Problem(f"The request cannot be read: {error}.", "Reload the page."), 400)
        return result if isinstance(result, Response) else _json(result)

    return respond


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY:
            raise UserError(f"The request is over {MAX_BODY >> 20} MB.", "Shorten the text.")
    return bytes(body)


def _json(value: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value, enc_hook=as_dict), status, media_type="application/json")


def _download(path: str, content: bytes) -> Response:
    """The type is always `octet-stream`, so a browser never shows or runs what an agent wrote."""
    disposition = f"attachment; filename*=UTF-8''{quote(path.rpartition('/')[2], safe='')}"
    return Response(content, 200, {"Content-Disposition": disposition}, "application/octet-stream")

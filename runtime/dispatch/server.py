"""Calls the Temporal server, retries during an outage, and turns its errors into ours."""

import asyncio
import os
import re
import time
from collections.abc import Awaitable, Callable
from datetime import timedelta
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import ActivityFailureError, ActivityHandle, Client, PendingActivityState
from temporalio.common import ActivityIDConflictPolicy, ActivityIDReusePolicy, RetryPolicy
from temporalio.exceptions import ActivityAlreadyStartedError
from temporalio.runtime import Runtime as Core
from temporalio.runtime import TelemetryConfig
from temporalio.service import RetryConfig, RPCError, RPCStatusCode, TLSConfig

from ...compiler.errors import UserError
from ...compiler.plan import Runtime
from ..processes.masking import mask
from .messages import JOB, ROLL_CALL, Answer, roll_call_queue

Result = TypeVar("Result")
MAX_WORKERS = 5
"""How many workers may try one job. A job that outlives so many is probably what kills them."""
SILENT_RETRY_MILLIS = 2000
"""How long the SDK retries by itself. It is short, so that an outage is reported while it lasts."""
_CALL_TIMEOUT = timedelta(seconds=10)
_NO_LIMIT = timedelta(days=365)
"""Temporal requires a time limit, but the worker enforces the job's own."""
_TRANSIENT_STATUSES = {
    RPCStatusCode.UNAVAILABLE,
    RPCStatusCode.DEADLINE_EXCEEDED,
    RPCStatusCode.RESOURCE_EXHAUSTED,
    RPCStatusCode.CANCELLED,
    RPCStatusCode.UNKNOWN,
    RPCStatusCode.INTERNAL,
    RPCStatusCode.ABORTED,
}


class JobLost(Exception):
    """A job has no answer, and may or may not have run."""


class JobNotFound(JobLost):
    """The server has no record of the job."""


class TemporalServer:
    def __init__(self, runtime: Runtime, client: Client) -> None:
        self.runtime, self.client = runtime, client
        self.patience = 0.0
        """For how many seconds a server that does not answer is tried again."""
        self.trouble = ""
        """Describes the current outage, if there is one."""

    @classmethod
    async def connect(
        cls, runtime: Runtime, identity: str | None = None, *, lazy: bool = False
    ) -> "TemporalServer":
        try:
            client = await Client.connect(
                runtime.address,
                namespace=runtime.namespace,
                api_key=_required_variable(runtime.api_key_env),
                tls=_tls(runtime),
                identity=identity,
                lazy=lazy,
                connect_timeout=_CALL_TIMEOUT,
                retry_config=RetryConfig(max_elapsed_time_millis=SILENT_RETRY_MILLIS),
                runtime=Core(telemetry=TelemetryConfig(logging=None), worker_heartbeat_interval=None),
            )
        except (RuntimeError, ValueError) as error:
            raise _unreachable(runtime, error) from None
        return cls(runtime, client)

    async def require_namespace(self) -> None:
        request = DescribeNamespaceRequest(namespace=self.runtime.namespace)
        await self._call(
            lambda: self.client.workflow_service.describe_namespace(request, timeout=_CALL_TIMEOUT)
        )

    async def start(self, id: str, arguments: list[str], *, once: bool) -> None:
        retries = RetryPolicy(backoff_coefficient=1, maximum_attempts=1 if once else MAX_WORKERS)
        await self._call(
            lambda: self.client.start_activity(
                JOB,
                args=arguments,
                id=id,
                task_queue=self.runtime.task_queue,
                start_to_close_timeout=_NO_LIMIT,
                heartbeat_timeout=timedelta(seconds=self.runtime.worker_timeout),
                retry_policy=retries,
                id_reuse_policy=ActivityIDReusePolicy.REJECT_DUPLICATE,
                id_conflict_policy=ActivityIDConflictPolicy.USE_EXISTING,
                rpc_timeout=_CALL_TIMEOUT,
            )
        )

    async def answer(self, id: str) -> Answer:
        """Waits for an activity's result. Raises JobLost if it has none."""
        try:
            return await self._with_retries(lambda: _result(self.client.get_activity_handle(id)))
        except ActivityFailureError as error:
            raise JobLost(mask(str(error.cause))) from None

    async def cancel(self, id: str) -> None:
        """Asks for the job to end. One that has ended, or never began, is left as it is."""
        try:
            await self.client.get_activity_handle(id).cancel(rpc_timeout=_CALL_TIMEOUT)
        except (RPCError, RuntimeError) as error:
            if _is_transient(error):
                raise _unreachable(self.runtime, error) from None

    async def is_running(self, id: str) -> bool:
        try:
            described = await self._with_retries(self.client.get_activity_handle(id).describe)
        except JobNotFound:
            return False
        return described.run_state == PendingActivityState.STARTED

    async def roll_call(self, seconds: float) -> Answer | None:
        """Returns the answer of one of the queue's workers, or None if none answers in time."""
        id = f"roll-call/{uuid4().hex}"
        await self._call(
            lambda: self.client.start_activity(
                ROLL_CALL,
                id=id,
                task_queue=roll_call_queue(self.runtime.task_queue),
                schedule_to_close_timeout=timedelta(seconds=seconds),
                rpc_timeout=_CALL_TIMEOUT,
            )
        )
        try:
            return await self.answer(id)
        except JobLost:
            return None

    async def _call(self, call: Callable[[], Awaitable[object]]) -> None:
        try:
            await self._with_retries(call)
        except ActivityAlreadyStartedError:
            pass  # An earlier call arrived, though its reply did not.
        except JobNotFound as error:
            raise _rejected(self.runtime, error) from None

    async def _with_retries(self, call: Callable[[], Awaitable[Result]]) -> Result:
        outage_began = last_failure = 0.0
        while True:
            try:
                result = await call()
                self.trouble = ""
                return result
            except (RPCError, RuntimeError) as error:
                if isinstance(error, RPCError) and error.status == RPCStatusCode.NOT_FOUND:
                    raise JobNotFound(error.message) from None
                if not _is_transient(error):
                    raise _rejected(self.runtime, error) from None
                now = time.monotonic()
                # A long poll may have worked for hours since its last error, and then this outage is new.
                if not (self.trouble and outage_began and now - last_failure < 60):
                    outage_began = now
                last_failure = now
                if now - outage_began >= self.patience:
                    raise _unreachable(self.runtime, error) from None
                self.trouble = f"The Temporal server at {self.runtime.address} does not answer."
            await asyncio.sleep(0.5)


async def _result(handle: ActivityHandle[Answer]) -> Answer:
    """The SDK reports a poll that the server breaks off as if this task had been cancelled."""
    try:
        return await handle.result()
    except asyncio.CancelledError as error:
        if isinstance(error.__cause__, RPCError):
            raise error.__cause__ from None
        raise


def _is_transient(error: Exception) -> bool:
    return not isinstance(error, RPCError) or error.status in _TRANSIENT_STATUSES


def _unreachable(runtime: Runtime, error: Exception) -> UserError:
    # The SDK's message is a chain of Rust errors, and the innermost one holds the cause.
    causes = re.findall(r'"([^"]+)"', str(error)) or [str(error)]
    return UserError(
        f"No Temporal server answers at {runtime.address}: {mask(causes[-1])}.",
        "Start it, or correct the runtime's `address` and `tls`. For a trial: temporal server start-dev",
    )


def _rejected(runtime: Runtime, error: Exception) -> UserError:
    return UserError(
        f"The Temporal server at {runtime.address} refuses: {mask(str(error))}",
        f"Check the API key, that the namespace `{runtime.namespace}` exists, and that it has standalone "
        "activities (server 1.31 or later, with activity.enableStandalone=true).",
    )


def _required_variable(name: str | None) -> str | None:
    if name and not os.environ.get(name):
        raise UserError(
            f"The runtime needs the variable {name}, which is not set.", "Set it, then try again."
        )
    return os.environ[name].strip() if name else None


def _read_pem(variable: str | None) -> bytes | None:
    path = _required_variable(variable)
    try:
        return Path(path).read_bytes() if path else None
    except OSError as error:
        # The message leaves out the variable's value, which may be the key itself.
        cause = f"The file that the variable {variable} names cannot be read: {error.strerror}."
        raise UserError(cause, "Set it to the path of a PEM file.") from None


def _tls(runtime: Runtime) -> TLSConfig | bool | None:
    authority, certificate, key = map(
        _read_pem, (runtime.tls_ca_env, runtime.tls_cert_env, runtime.tls_key_env)
    )
    if authority or certificate or key:
        return TLSConfig(server_root_ca_cert=authority, client_cert=certificate, client_private_key=key)
    return runtime.tls

"""Workers on a Ray cluster."""

import contextlib
import logging
import os
import socket
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

import card_envs
from card_envs import CardEnvsError
from card_envs.errors import quoted
from card_experiments.common.extras import require_extra
from card_experiments.common.workers.pool import WorkerDiedError, apply

NEW_CLUSTER, RUNNING_CLUSTER = "local", "auto"
SECONDS_TO_CONNECT = 5
# The second makes Ray use 127.0.0.1 for everything, as it does by default on a Mac.
PRIVATE_SETTINGS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
PRIVATE_NODE: dict[str, Any] = {"include_dashboard": False, "num_gpus": 0, "resources": {"TPU": 0}}


@contextlib.contextmanager
def privately() -> Iterator[None]:
    """Nodes started in this block, with PRIVATE_NODE, stay on loopback and report to nobody.

    Even with reporting and the dashboard off, Ray's API server asks cloud metadata addresses
    where it is. No setting stops that, and tasks do not need the server, so it is not started.
    """
    from unittest import mock

    with (
        mock.patch.dict(os.environ, PRIVATE_SETTINGS),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        yield


class RayPool:
    """Tasks of one core each. A connection that the user has already made is used, and kept."""

    def __init__(self, parcel: bytes, address: str, limit: int | None, gpu: bool) -> None:
        import ray

        self._ray, self._limit = ray, limit
        self._scarce = "GPU" if gpu else "CPU"
        self._connection = contextlib.ExitStack()
        if not ray.is_initialized():
            self._connect(address, gpu)
        if gpu and not ray.cluster_resources().get("GPU"):
            self._connection.close()
            raise CardEnvsError(f"the Ray cluster at {quoted(address)} has no GPU")
        self._parcel = ray.put(parcel)
        # Allowed any retries at all, Ray retries a task that runs out of memory without end.
        self._task = ray.remote(num_cpus=1, num_gpus=int(gpu), max_retries=0)(_attempt)
        self._version = card_envs.__version__
        self._running: dict[Future[Any], Any] = {}

    def _connect(self, address: str, gpu: bool) -> None:
        settings: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        if address == NEW_CLUSTER:
            self._connection.enter_context(privately())
            settings |= {**PRIVATE_NODE, "num_cpus": self._limit, "num_gpus": None if gpu else 0}
        self._connection.callback(self._ray.shutdown)
        try:
            self._ray.init(address, **settings)
        except Exception as error:
            self._connection.close()
            raise CardEnvsError(f"cannot use Ray at {quoted(address)}: {error}") from error

    def size(self) -> int:
        # One chunk more than there is room for waits in line, which lets an autoscaler add nodes.
        return self._limit or int(self._ray.cluster_resources().get(self._scarce, 0)) + 1

    def submit(self, chunk: Any) -> Future[Any]:
        outcome: Future[Any] = Future()
        task = self._task.remote(self._parcel, chunk, self._version)
        self._running = {old: ref for old, ref in self._running.items() if not old.done()}
        self._running[outcome] = task
        task.future().add_done_callback(lambda attempt: _settle(outcome, attempt))
        return outcome

    def close(self) -> None:
        with self._connection:
            for outcome, task in self._running.items():
                if not outcome.done():
                    self._ray.cancel(task, force=True)


def check_address(address: object) -> None:
    """Refuse a dead address now: Ray itself would keep trying for minutes."""
    require_extra("ray", "Running on Ray")
    if address in (NEW_CLUSTER, RUNNING_CLUSTER):
        return
    host, _, port = str(address).removeprefix("ray://").rpartition(":")
    if not (host and port.isdecimal() and len(port) <= 5 and int(port) < 2**16):
        raise CardEnvsError(
            f"a Ray address is HOST:PORT, {RUNNING_CLUSTER!r} for the cluster running here, or "
            f"{NEW_CLUSTER!r} for a new one, not {quoted(address)}"
        )
    try:
        socket.create_connection((host.strip("[]"), int(port)), SECONDS_TO_CONNECT).close()
    except (OSError, UnicodeError) as error:
        raise CardEnvsError(f"no Ray cluster answers at {quoted(address)}: {error}") from error


def _attempt(parcel: bytes, chunk: Any, version: str) -> tuple[Any, Exception | None]:
    """A result or an error. Raised, the error would come back wrapped in one of Ray's."""
    own = card_envs.__version__
    if own != version:
        return None, CardEnvsError(f"a Ray worker has card-envs {own}, and this is {version}")
    try:
        return apply(parcel, chunk), None
    except Exception as error:
        return None, error


def _settle(outcome: Future[Any], attempt: Future[Any]) -> None:
    from ray.exceptions import NodeDiedError, ObjectLostError, OutOfMemoryError, WorkerCrashedError

    try:
        result, error = attempt.result()
    except OutOfMemoryError:
        result, error = None, WorkerDiedError("a Ray node ran out of memory: use fewer --workers")
    except (NodeDiedError, ObjectLostError, WorkerCrashedError):
        result, error = None, WorkerDiedError()
    except Exception as failure:
        problem = f"a Ray task failed. Is card-envs installed on every node? {failure}"
        result, error = None, CardEnvsError(problem)
    if error is None:
        outcome.set_result(result)
    else:
        outcome.set_exception(error)

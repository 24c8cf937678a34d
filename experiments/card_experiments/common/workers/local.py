"""Workers on this machine.

loky starts them afresh, so they inherit no threads, and a user's script needs no `__main__` guard.
"""

import contextlib
import os
import queue
import signal
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import loky
import psutil  # loky needs it too, or ending a worker can hang

from card_experiments.common.workers.pool import WorkerDiedError, apply

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def usable_cores() -> int:
    """The cores that this process may use, within any container's limit."""
    return int(loky.cpu_count())


class _Worker:
    """One process with an executor to itself, so that its death costs no other its chunk."""

    def __init__(self) -> None:
        self._lock, self._closed = threading.Lock(), False
        self._start()

    def _start(self) -> None:
        limits = {name: os.environ.get(name, "1") for name in _THREAD_LIMITS}
        self._executor = loky.ProcessPoolExecutor(
            1, initializer=_follow_parent, initargs=(os.getpid(),), env=limits
        )
        self.started: Future[int] = self._executor.submit(os.getpid)

    def run(self, parcel: bytes, chunk: Any) -> Any:
        try:
            return self._executor.submit(apply, parcel, chunk).result()
        except loky.BrokenProcessPool:
            with self._lock:
                if not self._closed:
                    self._start()
            raise WorkerDiedError from None

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._executor.shutdown(kill_workers=True)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def watch() -> None:
        # Not os.getppid(), which on Windows goes on naming a parent that has died.
        with contextlib.suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class LocalPool:
    def __init__(self, parcel: bytes, size: int) -> None:
        self._parcel = parcel
        self._workers = [_Worker() for _ in range(size)]
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(size)

    def has_started(self) -> bool:
        return all(worker.started.done() for worker in self._workers)

    def size(self) -> int:
        return len(self._workers)

    def submit(self, chunk: Any) -> Future[Any]:
        return self._threads.submit(self._run, chunk)

    def _run(self, chunk: Any) -> Any:
        worker = self._idle.get()
        try:
            return worker.run(self._parcel, chunk)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        self._threads.shutdown(cancel_futures=True)

"""Where fits run: in local processes, or on a Dask cluster."""

import multiprocessing
import os
import pickle
import signal
import threading
import warnings
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Protocol

from stockrepro.errors import UserError
from stockrepro.study.execute import execute


class Workers(Protocol):
    @property
    def slots(self) -> int: ...

    def submit(self, *arguments: Any) -> Future[dict[str, bytes]]:
        """Start `execute` with these arguments."""

    def close(self) -> None: ...


class LocalWorkers:
    """A pool of one for each slot, so that a process that crashes takes only its own fit along."""

    def __init__(self, slots: int) -> None:
        self.slots = slots
        self._pools = [self._new_pool() for _ in range(slots)]
        self._latest: dict[int, Future[dict[str, bytes]]] = {}

    def submit(self, *arguments: Any) -> Future[dict[str, bytes]]:
        slot = next(s for s in range(self.slots) if s not in self._latest or self._latest[s].done())
        try:
            self._latest[slot] = self._pools[slot].submit(execute, *arguments)
        except BrokenProcessPool:
            self._pools[slot] = self._new_pool()
            self._latest[slot] = self._pools[slot].submit(execute, *arguments)
        return self._latest[slot]

    def close(self) -> None:
        for slot, pool in enumerate(self._pools):
            if slot in self._latest and not self._latest[slot].done():
                for process in list(pool._processes.values()):  # public only from Python 3.14
                    process.kill()
            pool.shutdown()

    @staticmethod
    def _new_pool() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _follow_parent)


class DaskWorkers:
    """Each task carries its market, so workers need no disk and a lost one loses no data."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UserError('--scheduler needs Dask: pip install ".[cluster]"') from None
        try:
            self._client = Client(address, timeout=10)
        except (OSError, ValueError) as error:
            raise UserError(f"No Dask scheduler answers at {address}: {error}") from None
        self._executor = self._client.get_executor(pure=False)

    @property
    def slots(self) -> int:
        return max(1, len(self._client.nthreads()))

    def submit(self, *arguments: Any) -> Future[dict[str, bytes]]:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._executor.submit(_execute_packed, pickle.dumps(arguments))

    def close(self) -> None:
        self._client.close()


def _execute_packed(arguments: bytes) -> dict[str, bytes]:
    """Unpacking inside the task makes a worker that lacks a model fail that one fit."""
    return execute(*pickle.loads(arguments))


def _follow_parent() -> None:
    """Leave Ctrl-C to the study, and end when it does, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def wait_and_exit() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait_and_exit, daemon=True).start()

"""Running jobs in a few threads, so that Ctrl-C still works and notebooks can do it too."""

import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Literal, TypeVar

Job = TypeVar("Job")
MAX_CONCURRENCY = 512
_POLL_SECONDS = 0.2  # on Windows, Ctrl-C cannot interrupt an endless wait
_LONGEST_GAP_SECONDS = 0.005  # more than the Python code of one call takes


class _Spacing:
    """Keeps jobs from starting at the same moment.

    Calls that start together often end together. Python runs one thread at a time, so each then
    waits while all the others are read, and the server stands idle.
    """

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._next_start = 0.0
        self._lock = threading.Lock()

    def wait(self, job_seconds: float) -> None:
        """Wait for a free moment, after a job that took so long."""
        # Less than the mean gap between jobs, so that this does not limit their rate.
        gap = min(_LONGEST_GAP_SECONDS, 0.8 * job_seconds / self._workers)
        with self._lock:
            now = time.perf_counter()
            start = max(now, self._next_start)
            self._next_start = start + gap
        if start > now:
            time.sleep(start - now)


def work_through(
    jobs: Sequence[Job], do: Callable[[Job], None], workers: int, stopping: threading.Event
) -> Iterator[None]:
    """Call `do` on each job, and yield as each ends. Once `stopping` is set, no more begin.

    The threads are daemons, unlike an executor's, so that Ctrl-C does not wait for slow calls.
    """
    if workers == 1:
        for job in jobs:
            if stopping.is_set():
                return
            do(job)
            yield
        return

    waiting: queue.SimpleQueue[Job] = queue.SimpleQueue()
    events: queue.SimpleQueue[BaseException | Literal["job done", "worker done"]]
    events = queue.SimpleQueue()
    for job in jobs:
        waiting.put(job)

    working = min(workers, len(jobs))
    spacing = _Spacing(working)

    def work() -> None:
        try:
            with suppress(queue.Empty):
                while not stopping.is_set():
                    start = time.perf_counter()
                    do(waiting.get_nowait())
                    events.put("job done")
                    if not waiting.empty():
                        spacing.wait(time.perf_counter() - start)
            events.put("worker done")
        except BaseException as error:  # raised again below, in the caller's thread
            stopping.set()  # now, since the caller may be stuck drawing
            events.put(error)

    for _ in range(working):
        threading.Thread(target=work, daemon=True).start()
    while working:
        try:
            event = events.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            continue
        if isinstance(event, BaseException):
            raise event
        if event == "job done":
            yield
        else:
            working -= 1

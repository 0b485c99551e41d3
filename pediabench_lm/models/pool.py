"""Running jobs in a few threads, so that Ctrl-C still works and notebooks can do it too."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Literal, TypeVar

Job = TypeVar("Job")
MAX_CONCURRENCY = 512
_POLL_SECONDS = 0.2  # on Windows, Ctrl-C cannot interrupt an endless wait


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

    def work() -> None:
        try:
            with suppress(queue.Empty):
                while not stopping.is_set():
                    do(waiting.get_nowait())
                    events.put("job done")
            events.put("worker done")
        except BaseException as error:  # raised again below, in the caller's thread
            stopping.set()  # now, since the caller may be stuck drawing
            events.put(error)

    working = min(workers, len(jobs))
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

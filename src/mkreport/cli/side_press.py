"""A press in a second process, which loads the rendering libraries while the models are fitted.

On a small table, loading them takes about as long as the whole analysis.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Collection, Iterator
from typing import IO, Any

from mkreport.catalog import Task
from mkreport.catalog.metrics import METRICS
from mkreport.cli.process import collect_rarely
from mkreport.progress import Progress, library_warnings_to
from mkreport.render import fonts
from mkreport.render.environment import environment
from mkreport.render.formulas import typeset
from mkreport.render.pdf import pdf_obstacle
from mkreport.render.press import Press
from mkreport.results.report import Results


class SidePress(Press):
    """Whatever the other process cannot do is done here instead, where its error then arises."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def warm_up(self, formats: Collection[str]) -> None:
        if self._process is None and {"html", "pdf"} & set(formats):
            with contextlib.suppress(OSError):
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    # Ctrl-C is for the main process, which stops this one.
                    start_new_session=True,
                )

    def expect(self, task: Task) -> None:
        if self._process is not None and self._process.stdin is not None:
            with contextlib.suppress(OSError):
                _send(("task", task), self._process.stdin)

    def close(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with contextlib.suppress(OSError), process:
                process.kill()

    def _ask(self, *request: Any) -> tuple[Any, ...] | None:
        if self._process is None:
            return None
        assert self._process.stdin is not None and self._process.stdout is not None
        try:
            _send(request, self._process.stdin)
            answer: tuple[Any, ...] = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            return None
        return answer

    def pdf_obstacle(self) -> str | None:
        answer = self._ask("obstacle")
        return super().pdf_obstacle() if answer is None else answer[0]

    def render(
        self, results: Results, formats: Collection[str], progress: Progress
    ) -> dict[str, bytes]:
        answer = self._ask("render", results.model_dump_json(), formats)
        if answer is None:
            return super().render(results, formats, progress)
        rendered: dict[str, bytes] = answer[0]
        for kind, message in answer[1]:
            getattr(progress, kind)(message)
        return rendered


class _Recorder(Progress):
    def __init__(self) -> None:
        self.messages: list[tuple[str, str]] = []

    def notice(self, message: str) -> None:
        self.messages.append(("notice", message))

    def detail(self, message: str) -> None:
        self.messages.append(("detail", message))


def _send(message: object, stream: IO[bytes]) -> None:
    pickle.dump(message, stream)
    stream.flush()


def _preparations(task: str) -> Iterator[object]:
    from mkreport.render import document

    yield document
    yield Results.model_rebuild()
    yield from map(fonts.embedded, fonts.FACES)
    yield from (typeset(metric.formula) for metric in METRICS.values() if metric.task == task)
    for name in sorted(environment().list_templates(("html", "css")), reverse=True):
        if not name.startswith("builtin/"):
            yield environment().get_template(name)


def _serve() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nothing else may write among the answers
    requests: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()

    def listen() -> None:
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        os._exit(0)  # the main process is gone

    threading.Thread(target=listen, daemon=True).start()
    pdf_obstacle()
    preparations: Iterator[object] = iter(())
    while True:
        while requests.empty() and next(preparations, StopIteration) is not StopIteration:
            pass
        request = requests.get()
        if request[0] == "obstacle":
            _send((pdf_obstacle(),), answers)
            continue
        if request[0] == "task":
            preparations = _preparations(request[1])
            continue
        recorder = _Recorder()
        with library_warnings_to(recorder):
            rendered = Press().render(Results.model_validate_json(request[1]), request[2], recorder)
        _send((rendered, recorder.messages), answers)


if __name__ == "__main__":
    collect_rarely()
    try:
        _serve()
    finally:
        os._exit(1)

"""A renderer in a second process, which loads its libraries while the models are fitted."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Collection, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from multiprocessing.process import BaseProcess

from mkreport.progress import Progress, library_warnings_to
from mkreport.publish.outputs import Renderer, needs_document
from mkreport.render import fonts
from mkreport.render.environment import environment
from mkreport.render.pdf import load_layout_engine, pdf_obstacle
from mkreport.results.report import Results
from mkreport.sections import modules_named


class SideRenderer(Renderer):
    """Where the second process cannot start, or dies, this one renders instead."""

    def __init__(self) -> None:
        self._executor: ProcessPoolExecutor | None = None
        self._obstacle: Future[str | None] | None = None
        self._workers: set[BaseProcess] = set()

    def warm_up(self, kinds: Collection[str]) -> None:
        if self._executor is not None or not needs_document(kinds):
            return
        context, others = multiprocessing.get_context("spawn"), multiprocessing.active_children()
        try:
            with _working_folder_off_the_path():
                self._executor = ProcessPoolExecutor(1, context, _start_worker)
                with _interrupts_held():
                    self._obstacle = self._executor.submit(pdf_obstacle)
                    self._executor.submit(_prepare)
                    self._workers = {*multiprocessing.active_children()} - {*others}
        except (OSError, NotImplementedError, BrokenExecutor):
            self.close()

    def close(self) -> None:
        executor, workers = self._executor, self._workers
        self._executor, self._obstacle, self._workers = None, None, set()
        for worker in workers:
            worker.kill()  # it holds nothing, and an orderly exit takes tenths of a second
        if executor is not None:
            executor.shutdown(cancel_futures=True)

    def pdf_obstacle(self) -> str | None:
        if self._obstacle is not None:
            with suppress(BrokenExecutor):
                return self._obstacle.result()
        return super().pdf_obstacle()

    def render(
        self, results: Results, kinds: Collection[str], progress: Progress
    ) -> dict[str, bytes]:
        if self._executor is not None:
            with suppress(BrokenExecutor):
                work = self._executor.submit(_render, results.model_dump_json(), kinds)
                rendered, messages = work.result()
                for kind, message in messages:
                    getattr(progress, kind)(message)
                return rendered
        return super().render(results, kinds, progress)


@contextmanager
def _working_folder_off_the_path() -> Iterator[None]:
    """A new Python would otherwise take the user's `random.py` for the standard one."""
    with ExitStack() as restore:
        if "PYTHONSAFEPATH" not in os.environ:
            os.environ["PYTHONSAFEPATH"] = "1"
            restore.callback(os.environ.pop, "PYTHONSAFEPATH")
        yield


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """The worker inherits this, and so leaves Ctrl-C to the main process, which stops it."""
    with ExitStack() as restore:
        if os.name == "posix":
            before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            restore.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _start_worker() -> None:
    if os.name == "posix":
        os.setsid()  # on a busy machine, Linux gives each session its own share of the cores
    # Layout leaves cycles behind: rarer collections cost memory, and more frequent ones time.
    gc.set_threshold(100_000, 20, 100)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for descriptor in (1, 2):
        os.dup2(nowhere, descriptor)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _prepare() -> None:
    import_module("mkreport.document.document")
    Results.model_rebuild()
    for face in fonts.FACES:
        fonts.embedded(face)
    for name in environment().list_templates(("html", "css")):
        if not name.startswith("builtin/"):
            environment().get_template(name)
    list(modules_named("view"))
    load_layout_engine()
    gc.collect()
    gc.freeze()  # what is loaded now stays, so no later collection need look at it


class _Recorder(Progress):
    def __init__(self) -> None:
        self.messages: list[tuple[str, str]] = []

    def notice(self, message: str) -> None:
        self.messages.append(("notice", message))

    def detail(self, message: str) -> None:
        self.messages.append(("detail", message))


def _render(stored: str, kinds: Collection[str]) -> tuple[dict[str, bytes], list[tuple[str, str]]]:
    recorder = _Recorder()
    with library_warnings_to(recorder):
        rendered = Renderer().render(Results.model_validate_json(stored), kinds, recorder)
    return rendered, recorder.messages

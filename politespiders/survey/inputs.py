"""Files and folders to rows, on every core."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

from politespiders.policy.robots import MAX_ROBOTS_BYTES, AgentLines
from politespiders.processes.machine import usable_cores
from politespiders.readers.warc import Answer, WarcReader, is_warc
from politespiders.survey.rows import Row, answer_row, file_row

PIECE_BYTES = 2 * 1024 * 1024
"""Of a gzipped WARC file: a few tenths of a second of work."""

_PLAIN_FACTOR = 8
_MOST_WORKERS = 61  # that Windows takes
_TASKS_WORTH_A_POOL = 6


@dataclass(slots=True)
class Batch:
    rows: list[Row] = field(default_factory=list)
    damaged: int = 0
    began_at: int = 0
    stopped_at: int = 0


@dataclass(frozen=True, slots=True)
class _Piece:
    """The records of a WARC file that start in a range of bytes."""

    path: Path
    start: int = 0
    end: int | None = None
    starts_at_record: bool = True

    def read(self, user_agent: str) -> Batch:
        reader = _reader(self.path)
        start = self.start if self.starts_at_record else reader.next_start(self.start, self.end)
        rows = [_row_of(answer, user_agent) for answer in reader.answers(start, self.end)]
        return Batch(rows, reader.damaged, start, reader.stopped_at)


@dataclass(frozen=True, slots=True)
class _Files:
    paths: list[Path]

    def read(self, user_agent: str) -> Batch:
        batch = Batch()
        for path in self.paths:
            try:
                if is_warc(path):
                    whole = _Piece(path).read(user_agent)
                    batch.rows += whole.rows
                    batch.damaged += whole.damaged
                else:
                    batch.rows.append(file_row(_site_of_file(path), str(path), _body(path), user_agent))
            except OSError:
                batch.damaged += 1
        return batch


def is_survey_file(path: Path) -> bool:
    """Whether an existing path is a folder, a WARC file or a robots.txt, rather than a list of sites."""
    if not path.is_file():
        return path.is_dir()  # looking into a pipe would use it up
    if path.name.lower() == "robots.txt" or is_warc(path):
        return True
    lines = AgentLines.of(_body(path), "")
    return bool(lines.agents or lines.delay_for_anyone)


def _reader(path: Path) -> WarcReader:
    # Redirects often end at paths such as /robots.php or /static/robots.txt.
    return WarcReader(path, MAX_ROBOTS_BYTES, wanted=lambda url: "robots" in url.lower())


def _body(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size, MAX_ROBOTS_BYTES))


def _site_of_file(path: Path) -> str:
    """`example.org`, `example.org.txt` and `example.org/robots.txt` all stand for example.org."""
    name = path.absolute().parent.name if path.name.lower() == "robots.txt" else path.name.removesuffix(".txt")
    return name or path.name


def files_in(paths: Sequence[Path], leave_out: Sequence[Path]) -> Iterator[Path]:
    """The files named and those below the folders named, but for hidden ones and our own output."""
    names = {path.name for path in leave_out}
    for path in paths:
        if not path.is_dir():
            yield path
        for parent, folders, files in os.walk(path):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for name in sorted(files):
                file = Path(parent, name)
                if not name.startswith(".") and file.is_file() and not (name in names and file.resolve() in leave_out):
                    yield file


def read_files(files: Iterable[Path], user_agent: str, workers: int | None) -> Iterator[Batch]:
    """The files' rows, the same however the work is split."""
    stopped_at = 0
    unsplittable: list[Path] = []
    for task, batch in _run(_tasks(files, unsplittable), user_agent, workers or min(usable_cores(), _MOST_WORKERS)):
        # A piece guesses where its first record starts, and a record's content can fool it. The piece before knows.
        if isinstance(task, _Piece) and not task.starts_at_record and batch.began_at != stopped_at:
            batch = replace(task, start=stopped_at, starts_at_record=True).read(user_agent)
        stopped_at = batch.stopped_at
        yield batch
    for reader in map(_reader, unsplittable):
        rows = (_row_of(answer, user_agent) for answer in reader.answers())
        while some := list(islice(rows, 5000)):
            yield Batch(some)
        yield Batch(damaged=reader.damaged)


def _tasks(files: Iterable[Path], unsplittable: list[Path]) -> Iterator[_Piece | _Files]:
    """A WARC file that was gzipped as a whole is set aside: as one task, all its rows would be in memory at once."""
    small: list[Path] = []
    weight = 0
    for path in files:
        size = path.stat().st_size
        if size > PIECE_BYTES and is_warc(path):
            reader = _reader(path)
            step = PIECE_BYTES * (1 if reader.gzipped else _PLAIN_FACTOR)
            if reader.next_start(1, step) == step:
                unsplittable.append(path)
            else:
                yield from (_Piece(path, start, start + step, start == 0) for start in range(0, size, step))
            continue
        small.append(path)
        weight += size + 4096
        if weight > PIECE_BYTES * _PLAIN_FACTOR:
            yield _Files(small)
            small, weight = [], 0
    if small:
        yield _Files(small)


def _run(tasks: Iterator[_Piece | _Files], user_agent: str, workers: int) -> Iterator[tuple[_Piece | _Files, Batch]]:
    first = list(islice(tasks, _TASKS_WORTH_A_POOL))
    if workers == 1 or len(first) < _TASKS_WORTH_A_POOL:
        yield from ((task, task.read(user_agent)) for task in chain(first, tasks))
        return
    # Not forked: the caller may have threads, and a running reactor.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    running: deque[tuple[_Piece | _Files, Future[Batch]]] = deque()
    try:
        for task in chain(first, tasks):
            running.append((task, pool.submit(task.read, user_agent)))
            if len(running) > 2 * workers:
                oldest, future = running.popleft()
                yield oldest, future.result()
        yield from ((task, future.result()) for task, future in running)
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """Ctrl-C is the parent's to handle, and a worker must not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()


def _row_of(answer: Answer, user_agent: str) -> Row:
    return answer_row(answer.url, answer.date, answer.status, answer.location, answer.body, user_agent)

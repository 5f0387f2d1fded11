"""Progress of long work, on standard error: a bar on a terminal, an occasional line in a log."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

_SECONDS_BEFORE_BAR = 1.0
_SECONDS_BETWEEN_LINES = 15.0
_SECONDS_TO_LEARN_PACE = 1.0
_SECONDS_WORTH_A_WARNING = 60.0


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Go on without progress. Rich would end the program, and its results would be lost."""
        self.quiet = True


_console = _Console(stderr=True, markup=False, highlight=False)
_display = threading.Lock()


def is_quiet() -> bool:
    """Whether the user has asked, with DECURVE_QUIET, to see no progress."""
    return os.environ.get("DECURVE_QUIET", "0") not in ("", "0")


def say(message: str) -> None:
    """Tell the user what bears on the result, such as that data were left out, above any bar."""
    _console.print(message, soft_wrap=True)


def status(message: str) -> None:
    """Tell the user how the work is going, unless DECURVE_QUIET is set."""
    if not is_quiet():
        say(message)


def mute() -> None:
    """Say nothing more in this process, because another one speaks for it."""
    _console.quiet = True


class Bar:
    """The progress of one piece of work. Nothing is shown unless the work lasts a while."""

    def __init__(
        self,
        description: str,
        total: float,
        done: float,
        shown: bool,
        hint: str,
        parent: "_Part | None",
    ) -> None:
        self._description, self._total, self._shown = description, total, shown
        self._done, self._hint = done, hint
        self._start = self._last_line = monotonic()
        self._first_step: tuple[float, float] | None = None
        self._lap, self._left_by_last_lap = (self._start, done), 0.0
        self._detail = ""
        self._bar: Progress | None = None
        self._parent, self._lock = parent, threading.Lock()

    def advance(self, amount: float = 1, detail: str | None = None) -> None:
        """Count `amount` more as done; `detail` replaces the text after the bar.

        Several threads may call this at once.
        """
        with self._lock:
            self._advance(amount, detail)

    def _advance(self, amount: float, detail: str | None) -> None:
        self._done += amount
        self._detail = self._detail if detail is None else detail
        if self._parent and self._total:
            self._parent.advance(amount / self._total)
        if not self._shown:
            return
        now = monotonic()
        if self._first_step is None:
            # The first step may have had to compile or load, so it says nothing of the pace.
            self._first_step = self._lap = now, self._done
            self._last_line = now
        if self._hint and self._done > self._lap[1] and now - self._lap[0] > _SECONDS_TO_LEARN_PACE:
            # A lap lasts a second or more. One may go on set-up, so a warning needs two slow ones.
            left = self._seconds_left(self._lap, now)
            self._warn(min(left, self._left_by_last_lap, self._seconds_left(self._first_step, now)))
            self._lap, self._left_by_last_lap = (now, self._done), left
        if _console.is_terminal or _console.is_jupyter:
            if now - self._start > _SECONDS_BEFORE_BAR:
                self._draw()
        elif self._done > self._first_step[1] and now - self._last_line > _SECONDS_BETWEEN_LINES:
            wait = timedelta(seconds=round(self._seconds_left(self._first_step, now)))
            say(f"{self._description}: {self._done / self._total:.0%}, {wait} left {self._detail}")
            self._last_line = now

    @contextmanager
    def part(self, amount: float, description: str | None = None) -> Iterator[None]:
        """Count a block as `amount` of the work.

        While it runs, this bar moves with any bar inside it that has the `description`, which is by
        default its own. A long step then shows its progress too.
        """
        part = _Part(self, amount, description or self._description)
        with _opened(part):
            yield
        part.advance(1)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()

    def _seconds_left(self, since: tuple[float, float], now: float) -> float:
        """The time that the rest will take at the pace since a moment, given as (time, done)."""
        return (now - since[0]) / (self._done - since[1]) * max(self._total - self._done, 0)

    def _warn(self, seconds: float) -> None:
        if seconds > _SECONDS_WORTH_A_WARNING:
            wait = (
                f"{seconds / 3600:.1f} hours" if seconds > 7200 else f"{seconds / 60:.1f} minutes"
            )
            say(f"{self._description} will take about {wait}. {self._hint}")
            self._hint = ""

    def _draw(self) -> None:
        if self._bar is None:
            self._bar = Progress(
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                TaskProgressColumn(),
                TimeRemainingColumn(),
                TextColumn("{task.fields[detail]}", markup=False),
                console=_console,
                transient=True,
                redirect_stdout=False,
            )
            self._bar.add_task(self._description, total=self._total, detail="")
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=self._done, detail=self._detail)


@dataclass
class _Part:
    """A stretch of an outer bar, which the bars inside it fill."""

    bar: "Bar | _Part"
    amount: float
    description: str
    filled: float = 0.0

    def advance(self, share: float) -> None:
        share = min(share, 1 - self.filled)
        self.filled += share
        self.bar.advance(share * self.amount)


_open_part: ContextVar[_Part | None] = ContextVar("part", default=None)


@contextmanager
def _opened(part: _Part | None) -> Iterator[None]:
    token = _open_part.set(part)
    try:
        yield
    finally:
        _open_part.reset(token)


def portion(share: float) -> AbstractContextManager[None]:
    """Let the bars inside a block fill only this share of the open `Bar.part`, if there is one."""
    part = _open_part.get()
    return _opened(_Part(part, share, part.description)) if part else nullcontext()


@contextmanager
def track(description: str, total: float, done: float = 0, hint: str = "") -> Iterator[Bar]:
    """Show the progress of a block. Where blocks nest or overlap, only the first is shown.

    With a `hint`, which names a quicker way, work that will take over a minute says so early.
    """
    shown = not is_quiet() and _display.acquire(blocking=False)
    part = _open_part.get()
    parent = part if part and part.description == description else None
    bar = Bar(description, total, done, shown, hint, parent)
    try:
        with _opened(None if parent else part):
            yield bar
    finally:
        bar.close()
        if shown:
            _display.release()

"""A scheduler's SIGTERM, or a lost terminal, unwinds as Ctrl-C does, and so removes drafts."""

import signal
import sys
import threading
from _thread import interrupt_main
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_RETRY_SECONDS = 0.05


@contextmanager
def tidy_if_terminated() -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGTERM, signal.SIGHUP] if is_main else []
    numbers = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    exits = {number: SystemExit(128 + number) for number in map(int, numbers)}
    report = sys.unraisablehook

    def leave(number: int, _: object) -> None:
        raise exits[number]

    def leave_later(lost: Any) -> None:
        """Python drops what a finaliser or a C library's callback raises, and would run on."""
        for number, error in exits.items():
            if lost.exc_value is error:
                return threading.Timer(_RETRY_SECONDS, interrupt_main, [number]).start()
        report(lost)

    sys.unraisablehook = leave_later
    for number in numbers:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        sys.unraisablehook = report

"""Runs a driver's call in another thread, where Ctrl-C cannot break its connection."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import TypeVar

_Result = TypeVar("_Result")

_CANCEL_ATTEMPTS = 10


def cancellable(call: Callable[[], _Result], cancel: Callable[[], object]) -> _Result:
    """Run `call` in another thread. If this one is interrupted, cancel it and let it end.

    The driver then sees an ordinary error from the server, and its connection stays usable.
    """
    outcome: Future[_Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    try:
        # A daemon, so that a server that never answers cannot keep the process alive.
        threading.Thread(target=run, daemon=True).start()
        return outcome.result()
    finally:
        # More than once, as a request can overtake the statement that it is meant for.
        for _ in range(_CANCEL_ATTEMPTS):
            if outcome.done():
                break
            with suppress(Exception):
                cancel()
            wait([outcome], timeout=1)

"""What the command line would print on stderr."""

import sys
import time
import warnings
from pathlib import Path


def warn(message: str) -> None:
    """Warns at the user's own line, however deep in the package the notice arose."""
    frame, level = sys._getframe(), 1
    while frame.f_back and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


class ProgressLine:
    """One line that is written over. It appears after a second."""

    def __init__(self, wanted: bool | None) -> None:
        watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._shown = watched if wanted is None else wanted
        self._width, self._began = 0, time.monotonic()

    def show(self, status: str) -> None:
        seconds = time.monotonic() - self._began
        if self._shown and seconds >= 1:
            text = f"{status} ({seconds:.0f} s)".ljust(self._width)
            print("\r" + text, end="", file=sys.stderr, flush=True)
            self._width = len(text)

    def clear(self) -> None:
        if self._width:
            print("\r" + " " * self._width, end="\r", file=sys.stderr, flush=True)

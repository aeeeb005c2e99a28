"""Which flips get a marker, and where markers go."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from typing import Protocol

from calibration.rig import Markers
from experiment.gaze.source import Flip
from experiment.lsl.outlet import MarkerOutlet
from experiment.markers.serial_port import SerialPort

CODES = {"still": 1, "cue": 2, "motion": 3, "response": 4, "probe_dot": 5}
PRACTICE_OFFSET = 10


class Line(Protocol):
    """A way to another recorder."""

    def send(self, code: int, text: str, flip_time_s: float) -> None:
        """Raises `OSError` if the marker reaches nobody."""


@dataclass
class MarkerSender:
    """A flip `Listener`. A line that fails stops nothing, and is reported after each trial that it missed."""

    lines: Sequence[Line]
    warn: Callable[[str], None]
    _faults: dict[str, set[str]] = field(default_factory=dict)
    """By the showing's tag. Those of a trial that was stopped wait for the next response."""

    def flipped(self, flip: Flip) -> None:
        showing = flip.showing
        for name in (flip.phase if flip.frame == 0 else "", flip.event):
            if name in CODES:
                code = CODES[name] + PRACTICE_OFFSET * showing.practice
                self._send(code, name, showing.tag, flip.time_s)
        if flip.phase == "response":
            for tag, faults in self._faults.items():
                self.warn(f"Markers of {tag} were lost: {'; '.join(sorted(faults))}.")
            self._faults.clear()

    def _send(self, code: int, name: str, tag: str, flip_time_s: float) -> None:
        for line in self.lines:
            try:
                line.send(code, f"{name} {tag}", flip_time_s)
            except OSError as error:
                self._faults.setdefault(tag, set()).add(str(error))


@contextmanager
def open_markers(
    settings: Markers, now: Callable[[], float], warn: Callable[[str], None]
) -> Iterator[MarkerSender]:
    """The lines that a rig names, which may be none."""
    with ExitStack() as stack:
        lines: list[Line] = []
        if settings.serial_port:  # First, because a byte carries no time stamp.
            lines.append(stack.enter_context(closing(SerialPort(settings))))
        if settings.lsl_stream:
            lines.append(stack.enter_context(closing(MarkerOutlet(settings.lsl_stream, now))))
        yield MarkerSender(lines, warn)

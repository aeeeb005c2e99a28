"""The gaze stream that a rig names: find it, and take its samples in degrees."""

from types import ModuleType
from typing import Any

import numpy as np

from calibration.arrays import FloatArray
from calibration.rig import Rig
from experiment.errors import SessionError
from experiment.gaze.source import TrackerFault

_TIMEOUT_S = 5.0
_SEARCH_S = 1.0
_CHUNK = 256


class StreamGone(TrackerFault):
    """The stream is not there, or no longer answers."""


def require_stream(rig: Rig) -> None:
    """That the rig names a stream, and pylsl loads. Nothing is contacted."""
    if rig.gaze_stream.name is None:
        raise SessionError(
            "The rig file names no gaze stream. Under `gaze_stream:`, set `name` to the one that the eye "
            "tracker's LSL program shows. `init` writes a rig file with that section."
        )
    load_pylsl()


class Stream:
    """An open inlet. `description` is what the stream says of itself."""

    def __init__(self, rig: Rig) -> None:
        self._rig, self._lsl = rig, load_pylsl()
        named = rig.gaze_stream
        self._inlet = self._lsl.StreamInlet(self._find())
        info = self._ask(self._inlet.info, _TIMEOUT_S)
        if info.channel_format() == self._lsl.cf_string:
            raise TrackerFault(
                f"The LSL stream {named.name!r} holds text, not gaze. Name another in the rig."
            )
        labels = _labels(info)
        channels = named.x_channel, named.y_channel, named.valid_channel
        self._columns = [self._column(channel, labels) for channel in channels if channel is not None]
        self._ask(self._inlet.open_stream, _TIMEOUT_S)
        self.description = {
            "stream": info.name(),
            "source_id": info.source_id(),
            "channels": ", ".join(labels[column] or str(column) for column in self._columns),
            "nominal_rate_hz": f"{info.nominal_srate():g}",
        }

    def offset_s(self, now_s: float) -> float:
        """What turns the stream's time stamps into times on the clock that now reads `now_s`."""
        ours_s = now_s - self._lsl.local_clock()
        return ours_s + self._ask(self._inlet.time_correction, _TIMEOUT_S)

    def discard(self) -> None:
        """Drop the samples that have waited since the last trial."""
        self._inlet.flush()

    def take(self) -> FloatArray:
        """The next samples that have arrived, if any: rows of time stamp, x and y. Lost gaze is NaN."""
        samples, stamps_s = self._ask(self._inlet.pull_chunk, 0.0, _CHUNK)
        if not len(stamps_s):
            return np.empty((0, 3))
        return np.column_stack([stamps_s, to_degrees(np.array(samples, float)[:, self._columns], self._rig)])

    def close(self) -> None:
        self._inlet.close_stream()

    def _find(self) -> Any:
        name = self._rig.gaze_stream.name
        for wait_s in (_SEARCH_S, _TIMEOUT_S):  # It waits that long for all, so that a twin shows too.
            streams = self._lsl.resolve_streams(wait_s)
            if found := [stream for stream in streams if stream.name() == name]:
                break
        else:
            others = ", ".join(sorted({repr(stream.name()) for stream in streams})) or "none"
            raise StreamGone(
                f"No LSL stream is named {name!r} (found: {others}). Start the eye tracker's LSL program, "
                "or correct `gaze_stream.name` in the rig file."
            )
        if len(found) > 1:
            raise StreamGone(
                f"{len(found)} LSL streams are named {name!r}, from "
                f"{', '.join(sorted(stream.hostname() for stream in found))}, so gaze could come from "
                "another room. Stop or rename all but one."
            )
        return found[0]

    def _column(self, channel: int | str, labels: list[str]) -> int:
        if isinstance(channel, int) and channel < len(labels):
            return channel
        folded = [label.casefold() for label in labels]
        if isinstance(channel, str) and folded.count(channel.casefold()) == 1:
            return folded.index(channel.casefold())
        listed = ", ".join(f"{number} {label}".strip() for number, label in enumerate(labels))
        raise TrackerFault(
            f"The LSL stream {self._rig.gaze_stream.name!r} has no single channel {channel!r}. Under "
            f"`gaze_stream:` in the rig file, give a number or label from: {listed}."
        )

    def _ask(self, method: Any, *arguments: object) -> Any:
        try:
            return method(*arguments)
        except RuntimeError as error:  # pylsl's timeout and its lost stream are both of this kind.
            raise StreamGone(f"The LSL stream {self._rig.gaze_stream.name!r} has stopped.") from error


def to_degrees(values: FloatArray, rig: Rig) -> FloatArray:
    """From rows of the stream's x, y and perhaps validity to degrees from the centre, with y up."""
    named, screen = rig.gaze_stream, rig.screen
    xy = values[:, :2]
    lost = ~np.isfinite(xy).all(axis=1) | ~(values[:, 2:] >= named.valid_from).all(axis=1)
    share = xy / (screen.width_px, screen.height_px) if named.units == "pixels" else xy
    if named.origin != "centre":
        lost |= np.isin(xy, (0, -1)).all(axis=1)  # Many eye trackers send one of these for a lost eye.
        share = (share - 0.5) * (1, -1 if named.origin == "top_left" else 1)
    lost |= (np.abs(share) >= 1).any(axis=1)  # Others send some number far off the screen.
    return np.where(np.reshape(lost, (-1, 1)), np.nan, share * screen.span_deg)


def _labels(info: Any) -> list[str]:
    """pylsl's own `get_channel_labels` prints, and may give too few."""
    labels, channel = [], info.desc().child("channels").child("channel")
    for _ in range(info.channel_count()):
        labels.append(channel.child_value("label"))
        channel = channel.next_sibling()
    return labels


def load_pylsl() -> ModuleType:
    try:
        import pylsl
    except (ImportError, RuntimeError, OSError) as error:  # RuntimeError: it has not found its library.
        raise SessionError(f"pylsl does not load ({error}). Run: pip install --upgrade pylsl") from error
    return pylsl

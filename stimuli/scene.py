"""One pre-generated motion sequence."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

FloatArray = NDArray[np.floating]
IntArray = NDArray[np.integer]
DISC_SIZE_DEG = 0.6  # Upadhyayula & Flombaum (2020)


@dataclass(frozen=True)
class Occluder:
    """Opaque rectangles of one size, which do not overlap."""

    width_deg: float
    height_deg: float
    centres_deg: tuple[tuple[float, float], ...] = ((0.0, 0.0),)


@dataclass(frozen=True, eq=False)
class Scene:
    """Where each object is on each frame. An object is drawn over those with a lower index."""

    id: str
    time_s: FloatArray
    """(frames,), increasing, at any rate."""
    xy_deg: FloatArray
    """(frames, objects, 2) centres."""
    is_target: NDArray[np.bool_]
    """(objects,)"""
    object_ids: tuple[str, ...]
    factors: dict[str, float | int | str]
    """The scene's condition; always holds `load`."""
    size_deg: FloatArray = field(default_factory=lambda: np.empty((0, 2)))
    """(objects, 2) widths and heights. Left out, it is that of the disc paper's discs."""
    pictures: tuple[str, ...] = ()
    """Each object's key in `TrialSet.pictures`; empty for discs."""
    occluder: Occluder | None = None
    visible: NDArray[np.bool_] | None = None
    """(frames, objects), false where an object is not drawn, as in a blank. None if all always are."""
    known_territory: IntArray | None = None
    """What the design or a table says of `territory`, or the paths have shown."""

    def __post_init__(self) -> None:
        if not self.size_deg.size:
            object.__setattr__(self, "size_deg", np.full((len(self.is_target), 2), DISC_SIZE_DEG))

    @cached_property
    def load(self) -> int:
        """The number of targets."""
        return int(self.is_target.sum())

    @property
    def territory(self) -> IntArray:
        """(objects,): the ring or region that each object never leaves, from 0. In free motion, all are 0."""
        return np.zeros(len(self.is_target), int) if self.known_territory is None else self.known_territory

    @property
    def of_interest(self) -> NDArray[np.bool_]:
        """(objects,): those that gaze is held against. The targets or, where there are none, all."""
        return self.is_target if self.load else ~self.is_target

    def times_at(self, rate_hz: float) -> FloatArray:
        """The moments at which a viewer at this rate sees the scene, from its first frame up to its last."""
        last_step = int((self.time_s[-1] - self.time_s[0]) * rate_hz + 1e-6)
        return self.time_s[0] + np.arange(last_step + 1) / rate_hz

    def frame_at(self, time_s: float) -> int:
        """The last frame that has begun by this time."""
        return max(0, int(self.time_s.searchsorted(time_s + 1e-6)) - 1)

    def visible_at(self, time_s: float) -> NDArray[np.bool_]:
        """(objects,): which are drawn on the frame nearest to this time."""
        if self.visible is None:
            return np.ones(len(self.is_target), bool)
        return self.visible[round(float(np.interp(time_s, self.time_s, np.arange(len(self.time_s)))))]

    def blank_at(self, time_s: float) -> bool:
        """Whether no object is drawn at this time."""
        return self.visible is not None and not self.visible_at(time_s).any()

    @property
    def hides_objects(self) -> bool:
        """Whether `visible_share` can be below 1."""
        return self.occluder is not None or self.visible is not None

    def positions_at(self, time_s: ArrayLike) -> FloatArray:
        """Centres, (objects, 2) for one time or (times, objects, 2); still before and after the motion."""
        frame = np.interp(np.asarray(time_s, float), self.time_s, np.arange(len(self.time_s)))
        before = frame.astype(np.intp)
        after = np.minimum(before + 1, len(self.time_s) - 1)
        share = (frame - before)[..., None, None]
        start_deg = self.xy_deg.take(before, axis=0).astype(float, copy=False)
        return start_deg + share * (self.xy_deg.take(after, axis=0) - start_deg)


def share_clear_of(occluder: Occluder | None, xy_deg: FloatArray, size_deg: FloatArray) -> FloatArray:
    """The share of each box, centred on `xy_deg` (..., 2), that the occluder leaves uncovered."""
    if occluder is None:
        return np.ones(xy_deg.shape[:-1])
    edge = np.array([occluder.width_deg, occluder.height_deg]) / 2
    clear = np.ones(xy_deg.shape[:-1])
    for centre_deg in occluder.centres_deg:
        low, high = (np.clip(xy_deg - centre_deg + side * size_deg / 2, -edge, edge) for side in (-1, 1))
        clear = clear - ((high - low) / size_deg).prod(axis=-1)
    return np.clip(clear, 0, 1)


def visible_share(scene: Scene) -> FloatArray:
    """(frames, objects): the share of each box that is drawn and not behind the occluder.

    Overlaps between objects do not count.
    """
    share = share_clear_of(scene.occluder, scene.xy_deg, scene.size_deg)
    return share if scene.visible is None else share * scene.visible

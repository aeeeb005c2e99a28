"""Scenes as images, with no screen: for previews, movies and the appearance network."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageOps

from stimuli.scene import FloatArray, Scene
from stimuli.trial_set import Picture, TrialSet

GLOW_REACH = 0.25  # of a picture's longest side

Box = tuple[int, int, int, int]
"""Left, top, right and bottom in pixels; the last two are outside."""


@dataclass(frozen=True)
class Palette:
    """Hex colours. The grey of the default shows the black outlines of pictures."""

    background: str = "#808080"
    object: str = "#3c78ff"
    cue: str = "#ffe000"
    occluder: str = "#303030"


DEFAULT_PALETTE = Palette()


def object_sprite(
    scene: Scene, index: int, pictures: Mapping[str, Picture], palette: Palette, px_per_deg: float, cued: bool
) -> Image.Image:
    """One object as RGBA, centred in the image. A cued disc changes colour; a cued picture glows."""
    width, height = (max(1, round(side * px_per_deg)) for side in scene.size_deg[index])
    if not scene.pictures:
        disc = Image.new("RGBA", (width, height), palette.cue if cued else palette.object)
        disc.putalpha(_disc_coverage(width, height))
        return disc
    picture = Image.fromarray(pictures[scene.pictures[index]]).resize(
        (width, height), Image.Resampling.LANCZOS
    )
    return _with_glow(picture, palette.cue) if cued else picture


def _disc_coverage(width: int, height: int) -> Image.Image:
    """The share of each pixel that the disc covers, from 4 × 4 points in it."""
    x, y = ((np.arange(4 * side) + 0.5) / (2 * side) - 1 for side in (width, height))
    return Image.fromarray(255 * (x**2 + y[:, None] ** 2 <= 1).astype(np.uint8)).reduce(4)


def _with_glow(picture: Image.Image, colour: str) -> Image.Image:
    reach_px = math.ceil(GLOW_REACH * max(picture.size))
    padded = ImageOps.expand(picture, reach_px, fill=(0, 0, 0, 0))
    spread = padded.getchannel("A").filter(ImageFilter.GaussianBlur(reach_px / 2.5))
    glow = Image.new("RGBA", padded.size, colour)
    glow.putalpha(spread.point(lambda alpha: min(255, 4 * alpha)))
    return Image.alpha_composite(glow, padded)


@dataclass(frozen=True, eq=False)
class Canvas:
    """Draws one scene at one scale. The image is the arena, and objects sit on whole pixels."""

    scene: Scene
    pictures: Mapping[str, Picture]
    arena_deg: tuple[float, float]
    palette: Palette
    px_per_deg: float
    _sprites: dict[tuple[int, bool], Image.Image] = field(default_factory=dict, init=False, repr=False)
    _lone: dict[int, Image.Image] = field(default_factory=dict, init=False, repr=False)

    @property
    def size_px(self) -> tuple[int, int]:
        width, height = (round(side * self.px_per_deg) for side in self.arena_deg)
        return width, height

    @cached_property
    def _occluder_box(self) -> Box:
        size_deg = (bar.width_deg, bar.height_deg) if (bar := self.scene.occluder) else (0, 0)
        width, height = (round(side * self.px_per_deg) for side in size_deg)
        return _box([side / 2 for side in self.size_px], (width, height))

    def to_px(self, xy_deg: FloatArray) -> NDArray[np.float64]:
        """Degrees (..., 2) as pixels from the image's top left corner, y down."""
        return np.array(self.size_px) / 2 + xy_deg * np.array([self.px_per_deg, -self.px_per_deg])

    def draw(
        self,
        xy_deg: FloatArray,
        *,
        cued: bool = False,
        occluder_opacity: float = 1,
        in_front: bool = False,
        time_s: float | None = None,
    ) -> Image.Image:
        """The arena as RGB, with the objects at `xy_deg` (objects, 2), behind the occluder or in front.

        With `time_s`, objects that are blanked then are left out.
        """
        layers = self._drawn(self._layers(xy_deg, cued), time_s)
        return self._paint((0, 0, *self.size_px), layers, occluder_opacity, in_front)

    def crops(
        self, xy_deg: FloatArray, *, in_front: bool = False, time_s: float | None = None
    ) -> list[Image.Image]:
        """What `draw` shows inside each object's box, without drawing the rest.

        An object that is clear of all else always gets the very same image, which must not be changed.
        """
        layers = self._layers(xy_deg, cued=False)
        drawn, crops = self._drawn(layers, time_s), []
        for index, (sprite, box) in enumerate(layers):
            near = [layer for layer in drawn if _overlap(layer[1], box)]
            alone = len(near) == 1 and near[0][0] is sprite and not _overlap(self._occluder_box, box)
            crops.append((alone and self._lone.get(index)) or self._paint(box, near, 1, in_front))
            if alone:
                self._lone[index] = crops[-1]
        return crops

    def _drawn(
        self, layers: list[tuple[Image.Image, Box]], time_s: float | None
    ) -> list[tuple[Image.Image, Box]]:
        return layers if time_s is None else list(compress(layers, self.scene.visible_at(time_s)))

    def _sprite(self, index: int, cued: bool) -> Image.Image:
        if (index, cued) not in self._sprites:
            sprite = object_sprite(self.scene, index, self.pictures, self.palette, self.px_per_deg, cued)
            self._sprites[index, cued] = sprite
        return self._sprites[index, cued]

    def _layers(self, xy_deg: FloatArray, cued: bool) -> list[tuple[Image.Image, Box]]:
        sprites = [self._sprite(i, cued and target) for i, target in enumerate(self.scene.is_target.tolist())]
        return [(s, _box(xy, s.size)) for s, xy in zip(sprites, self.to_px(xy_deg).tolist(), strict=True)]

    def _paint(
        self, view: Box, layers: list[tuple[Image.Image, Box]], occluder_opacity: float, in_front: bool
    ) -> Image.Image:
        left, top, right, bottom = view
        image = Image.new("RGB", (right - left, bottom - top), self.palette.background)
        if in_front:
            self._paint_occluder(image, view, occluder_opacity)
        for sprite, box in layers:
            if _overlap(box, view):
                image.paste(sprite, (box[0] - left, box[1] - top), sprite)
        if not in_front:
            self._paint_occluder(image, view, occluder_opacity)
        return image

    def _paint_occluder(self, image: Image.Image, view: Box, opacity: float) -> None:
        if part := _overlap(self._occluder_box, view):
            mask = Image.new("L", (part[2] - part[0], part[3] - part[1]), round(255 * opacity))
            image.paste(self.palette.occluder, (part[0] - view[0], part[1] - view[1]), mask)


def scene_canvas(trial_set: TrialSet, scene_id: str, palette: Palette, px_per_deg: float) -> Canvas:
    """The canvas for a scene of a trial set."""
    return Canvas(
        trial_set.scene(scene_id),
        trial_set.pictures,
        trial_set.design_of(scene_id).arena_deg,
        palette,
        px_per_deg,
    )


def _box(centre_px: list[float], size_px: tuple[int, int]) -> Box:
    left, top = (math.floor(centre - side / 2 + 0.5) for centre, side in zip(centre_px, size_px, strict=True))
    return left, top, left + size_px[0], top + size_px[1]


def _overlap(a: Box, b: Box) -> Box | None:
    if a[0] >= b[2] or b[0] >= a[2]:  # Most pairs end here.
        return None
    left, top, right, bottom = max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])
    return (left, top, right, bottom) if left < right and top < bottom else None

"""Draw a replay: the arena with gaze and beliefs, a key, and a timeline of what each belief followed."""

import math
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import numpy as np
from matplotlib.ticker import MaxNLocator
from PIL import Image

from analysis.errors import AnalysisError
from analysis.reading.raw import FALSE_ALARM
from analysis.replay.beliefs import Replay, Run
from analysis.replay.marks import (
    DIM,
    GAZE,
    INK,
    MASK,
    ON_NONTARGET,
    ON_NOTHING,
    ON_TARGET,
    OVERSAMPLING,
    PAGE,
    WARNING,
    Pen,
    PlacePx,
    enlarged,
)
from analysis.replay.shown import PROBE_DOT_DEG, dot_place_deg, shown_at
from stimuli.movie import MOVIE_FPS, is_movie, write_movie, write_picture
from stimuli.progress import progress
from stimuli.rendering import Canvas
from stimuli.scene import Scene
from stimuli.scenery import Moment, Palette, Scenery

SIZE_PX = (1200, 860)
MARGIN_PX, ARENA_TOP_PX, ARENA_PX, KEY_LEFT_PX = 24, 78, (836, 636), 888
PANEL = (0, ARENA_TOP_PX - 10, 2 * MARGIN_PX + ARENA_PX[0], ARENA_TOP_PX + ARENA_PX[1] + 10)
TIMELINE = (MARGIN_PX + 68, 734, SIZE_PX[0] - MARGIN_PX - 8, 822)

HOLD_S, TRAIL_S, SWAP_SHOWN_S = 2, 0.8, 0.6
UNCERTAINTY_SD = 2
OCCLUDER_OPACITY = 0.6
DOT_SHOWN_S = 0.5
HIDDEN_OPACITY = 0.3


def write_replay(replay: Replay, path: Path, *, time_s: float | None = None, speed: float = 1) -> None:
    """A movie (.mp4, .gif) at `speed` times life, or a .png of one moment.

    The moment defaults to the first loss of a target, or else to the end.
    """
    scene = replay.scene
    start_s, end_s = scene.time_s[0], scene.time_s[-1]
    if is_movie(path):
        if time_s is not None:
            raise AnalysisError(
                f"{path} is a movie, and --time picks one frame. Name a .png, or drop --time."
            )
        write_movie(_frames(replay, speed), path)
        return
    if time_s is None:
        time_s = min(_losses_s(replay.run) if replay.run else (), default=end_s)
    # A 10 s trial has its last frame just before 10 s.
    if not start_s <= time_s <= end_s + 1.01 * (end_s - scene.time_s[-2]):
        raise AnalysisError(
            f"The trial has no frame at {time_s:g} s. Choose from {start_s:g} to {end_s:.2f} s."
        )
    write_picture(draw_frame(replay, min(time_s, end_s)), path)


def _losses_s(run: Run) -> list[float]:
    return [*(swap.time_s for swap in run.swaps if swap.kind == "lost"), *run.dropped_s.values()]


def draw_frame(replay: Replay, time_s: float) -> Image.Image:
    """The replay at one moment. The last frame also shows the responses."""
    canvas = _canvas(replay)
    return _frame(replay, canvas, _page(replay), time_s)


def _frames(replay: Replay, speed: float) -> Iterator[Image.Image]:
    canvas, page = _canvas(replay), _page(replay)
    scene = canvas.scene
    yield from repeat(_frame(replay, canvas, page, scene.time_s[0]), MOVIE_FPS)
    for time_s in progress(scene.times_at(MOVIE_FPS / speed).tolist(), "Drawing the replay"):
        yield _frame(replay, canvas, page, time_s)
    yield from repeat(_frame(replay, canvas, page, scene.time_s[-1]), HOLD_S * MOVIE_FPS)


def _palette(scene: Scene) -> Palette:
    """Not the study's colours, on which the marks might not show. Pictures' outlines need some light."""
    palette = Palette(background="#555c69", occluder="#23272f") if scene.pictures else Palette("#000000")
    return replace(palette, see_through_opacity=OCCLUDER_OPACITY)


def _canvas(replay: Replay) -> Canvas:
    px_per_deg = OVERSAMPLING * float(np.min(np.divide(ARENA_PX, replay.arena_deg)))
    scenery = Scenery(replay.scene, _palette(replay.scene), PROBE_DOT_DEG)
    return Canvas(scenery, replay.pictures, replay.arena_deg, px_per_deg)


def _arena(canvas: Canvas, moment: Moment) -> Image.Image:
    """What a window or scotoma hid shows faintly."""
    if not moment.mask:
        return canvas.draw(moment)
    moment = replace(moment, over=[moment.mask.edge(MASK)])
    return Image.blend(canvas.draw(moment), canvas.draw(replace(moment, mask=None)), HIDDEN_OPACITY)


def _frame(replay: Replay, canvas: Canvas, page: Image.Image, time_s: float) -> Image.Image:
    arena = _arena(canvas, shown_at(replay, time_s))
    # Marks may spill over the arena's edge, but not into the key.
    corner, opposite = enlarged(PANEL[:2]), enlarged(PANEL[2:])
    panel = page.crop((*corner, *opposite))
    panel.paste(arena, ((panel.width - arena.width) // 2, (panel.height - arena.height) // 2))
    on_arena = Pen.on(panel)
    if replay.run:
        _draw_beliefs(on_arena, canvas, replay.run, time_s)
    if time_s >= canvas.scene.time_s[-1]:
        _draw_responses(on_arena, canvas, replay)
    _draw_gaze(on_arena, canvas, replay, time_s)
    _draw_dots(on_arena, canvas, replay, time_s)
    if canvas.scene.blank_at(time_s):
        on_arena.caption((panel.width / OVERSAMPLING / 2, 30), "Blank: no object is on the screen")

    image = page.copy()
    image.paste(panel, (round(corner[0]), round(corner[1])))
    pen, x = Pen.on(image), _timeline_x(replay, time_s)
    pen.line([(x, TIMELINE[1] - 6), (x, TIMELINE[3] + 4)], INK)
    pen.text((MARGIN_PX + ARENA_PX[0], 58), f"{time_s:.2f} s", size=17, anchor="rm")
    return image.reduce(OVERSAMPLING)


def _draw_dots(pen: Pen, canvas: Canvas, replay: Replay, time_s: float) -> None:
    """A dot is too brief for a movie, so it lingers faintly."""
    scene = canvas.scene
    for dot in replay.dots:
        if not -1e-6 <= (age_s := time_s - dot.time_s) < np.fmax(dot.duration_s, DOT_SHOWN_S):
            continue
        if xy_deg := dot_place_deg(dot, scene, time_s):
            pen.probe_dot(at := _points(canvas, np.array(xy_deg)), lit=not age_s > dot.duration_s)
            pen.caption((at[0], at[1] + 32), "seen" if dot.response_time_s > 0 else "missed")


def _points(canvas: Canvas, xy_deg: np.ndarray) -> list:
    """Degrees as pixels of the panel."""
    from_centre = (canvas.to_px(xy_deg) - np.divide(canvas.size_px, 2)) / OVERSAMPLING
    return (from_centre + np.subtract(PANEL[2:], PANEL[:2]) / 2).tolist()


def _ring_px(canvas: Canvas) -> float:
    """The radius of a ring around the largest object."""
    return 0.55 * float(canvas.scene.size_deg.max()) * canvas.px_per_deg / OVERSAMPLING + 6


def _colour(scene: Scene, assigned: int) -> str:
    if assigned < 0:
        return ON_NOTHING
    return ON_TARGET if scene.is_target[assigned] else ON_NONTARGET


def _draw_beliefs(pen: Pen, canvas: Canvas, run: Run, time_s: float) -> None:
    step = max(0, int(np.searchsorted(run.time_s, time_s + 1e-6)) - 1)
    recent = run.time_s[: step + 1] >= time_s - TRAIL_S
    radius = _ring_px(canvas)
    for belief, assigned in enumerate(run.assigned[step].tolist()):
        # Between the model's steps the ring glides, so that it stays with its object.
        xy_deg = np.array([np.interp(time_s, run.time_s, axis) for axis in run.xy_deg[:, belief].T])
        if not np.isfinite(xy_deg).all():
            continue
        at, colour = _points(canvas, xy_deg), _colour(canvas.scene, assigned)
        trail = run.xy_deg[: step + 1, belief][recent]
        pen.line([*_points(canvas, trail[np.isfinite(trail[:, 0])]), at], colour + "70")
        sd_px = float(run.sd_deg[step, belief]) * canvas.px_per_deg / OVERSAMPLING
        pen.belief(at, radius, min(UNCERTAINTY_SD * sd_px, math.hypot(*ARENA_PX)), colour)
        pen.caption((at[0] + 0.7 * radius + 8, at[1] - 0.7 * radius - 8), str(belief + 1), colour)

    for swap in run.swaps:
        if -1e-6 <= time_s - swap.time_s < SWAP_SHOWN_S:
            left, took = _points(canvas, canvas.scene.positions_at(time_s)[[swap.left, swap.took]])
            pen.line([left, took], INK + "b0", 1.5)
            if swap.kind != "exchanged":
                pen.ring(took, radius + 7, INK + "b0", 1.5)
                pen.caption((took[0], took[1] + radius + 20), f"target {swap.kind}")


def _draw_responses(pen: Pen, canvas: Canvas, replay: Replay) -> None:
    ends, radius = _points(canvas, canvas.scene.xy_deg[-1]), _ring_px(canvas)
    probed = replay.question.probed
    for rank, (x, y) in enumerate(_points(canvas, replay.clicks_deg), start=1):
        pen.polygon((x, y), math.sqrt(2) * (radius + 4), INK, turn_deg=0, filled=False)
        if replay.question.labelled and probed is None:
            pen.caption((x, y + radius + 16), f"named {rank}")
    if probed is not None:
        pen.polygon(ends[probed], math.sqrt(2) * (radius + 4), INK, turn_deg=45, filled=False)
    if replay.run:
        for guess in set(replay.run.chosen.tolist()) - set(replay.run.assigned[-1].tolist()):
            pen.ring(ends[guess], radius, _colour(canvas.scene, guess))
            pen.caption(
                (ends[guess][0], ends[guess][1] - radius - 16),
                "guess" if replay.run.assigned.size else "model",
            )


def _draw_gaze(pen: Pen, canvas: Canvas, replay: Replay, time_s: float) -> None:
    if replay.gaze is not None:
        first, last = np.searchsorted(canvas.scene.time_s, [time_s - TRAIL_S, time_s + 1e-6])
        path = _points(canvas, replay.gaze.xy_deg[min(first, last - 1) : last])
        pen.line(path, GAZE + "80")
        pen.gaze(path[-1], bool(replay.gaze.imputed[last - 1]))


def _page(replay: Replay) -> Image.Image:
    """All that stays the same from frame to frame."""
    image = Image.new("RGB", (SIZE_PX[0] * OVERSAMPLING, SIZE_PX[1] * OVERSAMPLING), PAGE)
    pen = Pen.on(image)
    pen.text((MARGIN_PX, 28), replay.title, size=21)
    pen.text((MARGIN_PX, 58), replay.label, WARNING)
    _draw_key(pen, replay)
    _draw_timeline(pen, replay)
    return image


def _draw_key(pen: Pen, replay: Replay) -> None:
    scene, palette = replay.scene, _palette(replay.scene)
    rows = iter(range(ARENA_TOP_PX + 16, SIZE_PX[1], 36))

    def entry(text: str) -> PlacePx:
        y = next(rows)
        pen.text((KEY_LEFT_PX + 44, y), text)
        return KEY_LEFT_PX + 16, y

    if scene.pictures:
        pen.ring(entry("Target (revealed in the replay)"), 11, palette.cue, 5)
    elif scene.load:
        pen.dot(entry("Target (revealed in the replay)"), 7, palette.cue)
        pen.dot(entry("Nontarget"), 7, palette.object)
    if "cue" in replay.paths_deg:
        pen.cross(entry("Where the eyes were to look"))
    if replay.mask:
        pen.ring(entry(f"The {replay.mask.kind} (faint: hidden)"), 13, MASK)
    if replay.dots:
        pen.probe_dot(entry("Probe dot"))
    if replay.gaze:
        pen.gaze(entry(replay.gaze_name))
    if replay.run and replay.run.assigned.size:
        pen.belief(entry("Model's belief, on a target"), 13, 0, ON_TARGET)
        pen.belief(entry("… on a nontarget"), 13, 0, ON_NONTARGET)
        if (replay.run.assigned < 0).any():
            pen.belief(entry("… seeing no object"), 13, 0, ON_NOTHING)
        pen.dot(entry(f"Its uncertainty ({UNCERTAINTY_SD} SD)"), 11, ON_TARGET + "50")
        pen.swap(entry("Swap to another object"))
    if len(replay.clicks_deg):
        pen.polygon(entry("Clicked, shown at the end"), 17, INK, turn_deg=0, filled=False)
    if replay.question.probed is not None:
        pen.polygon(entry("Asked about, shown at the end"), 17, INK, turn_deg=45, filled=False)

    y = next(rows) + 8
    for paragraph in [replay.outcome, *([replay.run.summary] if replay.run else [])]:
        for line in textwrap.wrap(paragraph, 34):
            pen.text((KEY_LEFT_PX, y), line)
            y += 22
        y += 12
    for row, line in enumerate(reversed(textwrap.wrap(replay.credit, 46, max_lines=6))):
        pen.text((KEY_LEFT_PX, ARENA_TOP_PX + ARENA_PX[1] - 6 - 15 * row), line, DIM, 11)


def _timeline_x(replay: Replay, time_s: float) -> float:
    return float(np.interp(time_s, replay.scene.time_s[[0, -1]], TIMELINE[::2]))


def _draw_timeline(pen: Pen, replay: Replay) -> None:
    left, top, right, bottom = TIMELINE
    start_s, end_s = replay.scene.time_s[[0, -1]]
    for tick_s in MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(start_s, end_s):
        if start_s <= tick_s <= end_s:
            pen.text((_timeline_x(replay, tick_s), bottom + 18), f"{tick_s:g} s", DIM, 13, "mm")
    for dot in replay.dots:
        pen.dot((_timeline_x(replay, dot.time_s), top - 5), 3, WARNING if dot.kind == FALSE_ALARM else INK)
    if (run := replay.run) is None or not run.assigned.size:
        return
    pen.text((MARGIN_PX, (top + bottom) / 2), "Belief", DIM, 13)
    height = (bottom - top) / run.assigned.shape[1]
    edges = [*(_timeline_x(replay, time_s) for time_s in run.time_s), right + 2]
    for belief, objects in enumerate(run.assigned.T):
        y = top + (belief + 0.5) * height
        if height >= 10:
            pen.text((left - 8, y), str(belief + 1), DIM, 11, "rm")
        for step, assigned in enumerate(objects.tolist()):
            colour = _colour(replay.scene, assigned)
            pen.box((edges[step], y - 0.3 * height), (edges[step + 1], y + 0.3 * height), colour)
    for swap in run.swaps:
        pen.swap((_timeline_x(replay, swap.time_s), top + (swap.belief + 0.5) * height))

"""The Host's set-up, calibration and drift-check screens, drawn by SR Research's coregraphics."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pylink
from EyeLinkCoreGraphicsPsychoPy import EyeLinkCoreGraphicsPsychoPy
from psychopy import visual
from pyglet.window import key

from calibration.screen import Screen
from experiment.display.keyboard import as_latin

_TARGET_DEG = 0.6
_HINT = "Enter: camera image.   C: calibrate.   Enter: accept it.   Escape: go on to the validation."
_KEYS = {
    key.RETURN: pylink.ENTER_KEY,
    key.NUM_ENTER: pylink.ENTER_KEY,
    key.ESCAPE: pylink.ESC_KEY,
    key.UP: pylink.CURS_UP,
    key.DOWN: pylink.CURS_DOWN,
    key.LEFT: pylink.CURS_LEFT,
    key.RIGHT: pylink.CURS_RIGHT,
    key.PAGEUP: pylink.PAGE_UP,
    key.PAGEDOWN: pylink.PAGE_DOWN,
    key.BACKSPACE: ord("\b"),
    key.TAB: ord("\t"),
    key.EQUAL: ord("+"),
    key.NUM_ADD: ord("+"),
    key.NUM_SUBTRACT: ord("-"),
}
_MODIFIERS = {key.MOD_ALT: 256, key.MOD_SHIFT: 1}


class Graphics(EyeLinkCoreGraphicsPsychoPy):
    """Coregraphics with keys from the window's own events.

    Its own keyboard keeps every press since the last set-up, so the space bar of a response would accept the
    next drift check. And where Psychtoolbox does not load, that keyboard crashes Python at the first key.
    """

    def __init__(
        self,
        link: Any,
        window: visual.Window,
        screen: Screen,
        background_hex: str,
        hear_console: Callable[[], bool] = bool,
    ) -> None:
        super().__init__(link, window, disableAudio=True)
        if window.size[0] != screen.width_px:
            self.fixMacRetinaDisplay()
        is_dark = sum(bytes.fromhex(background_hex.removeprefix("#"))) < 3 * 128
        ink = "white" if is_dark else "black"
        self.setCalibrationColors(ink, background_hex)
        self.setTargetSize(float(screen.deg_to_px(_TARGET_DEG)))
        self._window, self._link = window, link
        self._presses: list[Any] = []
        self._in_setup = False
        self._hear_console = hear_console
        self._hint = visual.TextStim(
            window,
            _HINT,
            color=ink,
            units="pix",
            height=20,
            pos=(0, 30 - screen.height_px / 2),
            wrapWidth=screen.width_px,
        )
        pylink.openGraphicsEx(self)

    @contextmanager
    def in_front(self, *, setup: bool) -> Iterator[None]:
        """While this lasts, the Host has the window and the keyboard."""
        handle = self._window.winHandle
        handle.dispatch_events()  # Earlier presses are not for the Host.
        self._presses, self._in_setup = [], setup
        handle.push_handlers(on_key_press=self._note_key, on_close=self._link.exitCalibration)
        try:
            yield
        finally:
            handle.pop_handlers()
            self.clear_cal_display()

    def close(self) -> None:
        pylink.closeGraphics()

    def setup_cal_display(self) -> None:
        super().setup_cal_display()
        if self._in_setup:
            self._hint.draw()
            self._window.flip()  # Coregraphics readies its list of keys, but does not show it.

    def get_input_key(self) -> list[Any]:
        self._window.winHandle.dispatch_events()
        if self._hear_console() and not self._in_setup:  # Without an eye, a drift check never ends by itself.
            self._note_key(key.ESCAPE, 0)
        presses, self._presses = self._presses, []
        return presses

    def _note_key(self, symbol: int, modifiers: int) -> None:
        """pyglet's symbols for printable keys are their ASCII codes."""
        symbol = as_latin(symbol)
        if code := _KEYS.get(symbol, symbol if key.SPACE <= symbol <= key.Z else None):
            held = sum(flag for modifier, flag in _MODIFIERS.items() if modifiers & modifier)
            self._presses.append(pylink.KeyInput(code, held))

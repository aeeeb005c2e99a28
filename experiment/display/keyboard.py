"""What pyglet leaves to each system: whether a window has the keyboard, and letters under any layout."""

import ctypes
import sys
from typing import Any

from pyglet.window import Window, key

_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_X11_LETTERS = {
    key.user_key(code): ord(letter)
    for first, row in zip((24, 38, 52), _ROWS, strict=True)
    for code, letter in enumerate(row, first)
}


def has_keyboard(window: Window) -> bool:
    """Asked of the system. A window that is refused the keyboard when it opens gets no event to say so."""
    if sys.platform == "win32":
        in_front = ctypes.windll.user32.GetForegroundWindow
        in_front.restype = ctypes.c_void_p
        return bool(in_front() == window._hwnd)
    if sys.platform == "darwin":
        return bool(window._nswindow.isKeyWindow())
    from pyglet.libs.x11 import xlib

    focus = xlib.Window()
    xlib.XGetInputFocus(window._x_display, ctypes.byref(focus), ctypes.byref(ctypes.c_int()))
    return focus.value in (window._window, window._view)


def take_keyboard(window: Window) -> None:
    """The system may refuse."""
    if sys.platform == "win32":
        # Windows lets only the program with the last input come to the front. This input does nothing.
        ctypes.windll.user32.mouse_event(0, 0, 0, 0, None)
    window.activate()


def use_plain_keys(window: Window) -> None:
    """Make each press of a key one event, that names a Latin letter if the key has a letter."""
    if sys.platform == "win32":
        # An input method would take the letters, and pass on VK_PROCESSKEY. Layouts keep their Latin codes.
        for handle in (window._hwnd, window._view_hwnd):
            ctypes.windll.imm32.ImmAssociateContext(ctypes.c_void_p(handle), None)
    elif sys.platform == "darwin":
        from pyglet.window.cocoa import pyglet_view

        pyglet_view.getSymbol = _mac_symbol
    else:
        from pyglet.window.xlib import XkbSetDetectableAutoRepeat

        # pyglet asks X for this only on its first connection, and PsychoPy opens a new one for its window.
        XkbSetDetectableAutoRepeat(window._x_display, ctypes.c_int(1), ctypes.byref(ctypes.c_int()))


def as_latin(symbol: int) -> int:
    """A non-Latin letter, which X11 gives by its place, becomes that of a US keyboard."""
    return _X11_LETTERS.get(symbol, symbol) if sys.platform == "linux" else symbol


def key_name(symbol: int) -> str:
    return key.symbol_string(as_latin(symbol)).lower()


def _mac_symbol(event: Any) -> int:
    """pyglet's own gives None for a non-Latin letter, on which PsychoPy's handler fails."""
    from pyglet.libs.darwin import cocoapy, quartzkey

    code, typed = event.keyCode(), cocoapy.cfstring_to_string(event.charactersIgnoringModifiers()) or ""
    by_place = {getattr(quartzkey, f"QZ_{letter}"): ord(letter) for letter in "".join(_ROWS)}
    known = quartzkey.keymap.get(code) or quartzkey.charmap.get(typed[:1].upper())
    return known or by_place.get(code) or key.user_key(code + 1)

"""Drive the real pylink and coregraphics with no tracker. It refuses to run where there is a network.

    python -m tests.experiment.eyelink.dummy_mode FOLDER

It saves pictures of the set-up screen in FOLDER, then makes each call in FOLDER/calls.json on the real class.
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

from PIL import ImageGrab

NO_KEY = "Shift_L"  # As a screen starts, pylink throws keys away until a poll brings none.


def main(folder):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this inside `unshare -n`"
    import pylink
    from pyglet.window.key import user_key

    from experiment.display.window import open_window
    from experiment.eyelink.graphics import Graphics
    from experiment.study.schema import Study

    presses = [NO_KEY, "Return", "c", "space", "Up", "alt+Left", "equal", "F5", "Escape"]
    received, orders = [], []

    def photograph(name):
        stage.sleep(0.2)
        ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).save(folder / name)

    class Watched(Graphics):
        def get_input_key(self):
            if presses:
                if presses[0] == "space":
                    photograph("setup.png")
                subprocess.run(["xdotool", "mousemove", "300", "300", "key", presses.pop(0)], check=True)
            keys = super().get_input_key()
            received.extend([key.__key__, key.__mod__] for key in keys)
            return keys

    with open_window(Study(display={"background": "#204060"}), None, windowed=False) as stage:
        link = pylink.EyeLink(None)
        graphics = Watched(
            link, stage.psychopy, stage.screen, "#204060", lambda: bool(orders and orders.pop())
        )
        subprocess.run(["xdotool", "mousemove", "300", "300", "key", "x"], check=True)  # Stale by the set-up.
        stage.sleep(0.3)
        with graphics.in_front(setup=True):
            link.doTrackerSetup()
        keys = list(received)

        with graphics.in_front(setup=True):
            graphics.setup_image_display(192, 160)
            graphics.set_image_palette([0, 255], [0, 0], [0, 0])
            for line in range(1, 161):  # Red above, black below.
                graphics.draw_image_line(192, line, 160, [int(line <= 80)] * 192)
            photograph("camera.png")
            graphics.exit_image_display()

        with graphics.in_front(setup=False):
            graphics.setup_cal_display()
            graphics.draw_cal_target(200, 100)
            photograph("target.png")
            orders.append(True)  # Calibrate, on the console.
            assert [key.__key__ for key in graphics.get_input_key()] == [pylink.ESC_KEY]
            graphics._note_key(user_key(54), 0)  # What X11 gives for the key C under a Russian layout.
            assert [key.__key__ for key in graphics.get_input_key()] == [ord("c")]
        stage.flip()
        photograph("after.png")

        with contextlib.chdir(folder):
            for name, arguments in json.loads(Path("calls.json").read_text(encoding="ascii")):
                presses[:] = [NO_KEY, "Escape"] * 10
                # Without a tracker a call may fail, but not with the TypeError of wrong arguments.
                with contextlib.suppress(RuntimeError), graphics.in_front(setup=False):
                    getattr(link, name)(*arguments)
        graphics.close()
        link.close()
    (folder / "keys.json").write_text(json.dumps(keys), encoding="ascii")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

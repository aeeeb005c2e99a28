"""The program's end of the console: it starts the page's server, and sees that every order gets a reply."""

import atexit
import json
import secrets
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from calibration.rig import ConsoleSettings, Rig
from experiment.console import processes
from experiment.console.late_orders import carry_out_late
from experiment.console.outbox import News, Outbox, PagedConsole
from experiment.flow.desk import Console
from experiment.flow.orders import Order

OpenConsole = Callable[[Rig | None, Callable[[str], None]], AbstractContextManager[Console]]

_PATIENCE_S = 10.0
_HUNG_S = 15.0
_LAST_WORDS_S = 1.0
_TYPING_S = 300.0
_MOST_STARTS = 4
_REPLIES_KEPT = 50


@dataclass
class Address:
    """Where a console is served. Port 0 stands for any free one."""

    port: int = 0
    token: str = field(default_factory=lambda: secrets.token_urlsafe(16))


class _Server:
    """One run of the console's process."""

    def __init__(self, address: Address, tablet: str | None, take: Callable[[Order], None]) -> None:
        self.process = processes.start("server")
        self.greeting: dict[str, Any] = {}
        self.answered, self.nobody_types = threading.Event(), threading.Event()
        self.nobody_types.set()
        assert self.process.stdin
        self.outbox = Outbox(self._write, {**asdict(address), "tablet": tablet}, self.process.stdin.close)
        self._listener = threading.Thread(target=self._listen, args=[address, take], daemon=True)
        self._listener.start()

    def has_stopped(self) -> bool:
        """Whether it has died, or hangs and reads no news."""
        since_s = self.outbox.sending_since_s
        return self.process.poll() is not None or (
            since_s is not None and time.monotonic() - since_s > _HUNG_S
        )

    def close(self) -> None:
        self.outbox.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_LAST_WORDS_S)
        self.process.kill()
        self.process.wait()
        for thread in self.outbox.thread, self._listener:
            thread.join(_LAST_WORDS_S)

    def _write(self, news: News) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps(news).encode() + b"\n")
        self.process.stdin.flush()

    def _listen(self, address: Address, take: Callable[[Order], None]) -> None:
        assert self.process.stdout
        with self.process.stdout as pipe:
            with suppress(ValueError):
                self.greeting = json.loads(pipe.readline())
                address.port = self.greeting["port"]
            self.answered.set()
            for line in pipe:
                with suppress(ValueError, ValidationError):
                    match json.loads(line):
                        case {"typing": typing}:
                            self.nobody_types.clear() if typing else self.nobody_types.set()
                        case {"order": order}:
                            take(Order.model_validate(order))
        self.nobody_types.set()


class Link(PagedConsole):
    """The terminal and the page, for one session after another.

    A server that has died or hangs is started again before the next trial.
    """

    def __init__(self, settings: ConsoleSettings, say: Callable[[str], None], address: Address) -> None:
        super().__init__(say)
        self.settings, self._address = settings, address
        self._known: News = {}
        self._running, self._data_folders = "", dict[str, Path]()
        self._unanswered: dict[str, Order] = {}
        self._late: threading.Thread | None = None
        self._replies: deque[News] = deque(maxlen=_REPLIES_KEPT)
        self._lock, self._starts = threading.RLock(), 0
        self.server: _Server | None = None
        self._start()
        if self.server and not self.server.answered.wait(_PATIENCE_S):
            say("ATTENTION: the console is slow to start. Its address will follow. The keys work meanwhile.")
            threading.Thread(target=self._greet_late, args=[self.server], daemon=True).start()
        else:
            self.greet()

    @property
    def url(self) -> str | None:
        """The page on this computer. None if the console has not started."""
        return self.server.greeting.get("url") if self.server else None

    def greet(self) -> None:
        """Say the address."""
        greeting: dict[str, Any] = self.server.greeting if self.server else {}
        for line in greeting.get("lines", ["ATTENTION: the console has not started. The keys still work."]):
            self._say(line)

    def post(self, topic: str, news: Any) -> None:
        if topic == "scene" and self.server and self.server.has_stopped():
            self._start()
            then = "starts again" if self.server else "stays off. The keys still work"
            self.say(f"ATTENTION: the console had stopped, and {then}.")
        with self._lock:
            if topic == "record":
                self._running = news["key"]
                self._data_folders[self._running] = Path(news["folder"]).parents[1]
            elif topic.startswith("reply/"):
                self._unanswered.pop(news["id"], None)
                self._replies.append(news)
                topic, news = "replies", [*self._replies]
            if topic != "flip":
                self._known[topic] = news
            if self.server:
                self.server.outbox.post({topic: news})

    def end_session(self) -> None:
        """The session has let go of its folder, or has died. Reply to what it left unanswered."""
        with self._lock:
            self._running, left = "", [*self._unanswered.values()]
            self._orders.clear()
        for order in left:
            self._take(order)

    def clear(self, **news: Any) -> None:
        """Take all of the last session off every page."""
        if not self.server or self.server.has_stopped():
            self._start()
        with self._lock:
            self._known, self._starts = {"replies": [*self._replies], **news}, 1
            if self.server:
                self.server.outbox.post({"clear": True, **self._known}, only=True)

    def close(self) -> None:
        self.end_session()
        try:
            if self.server and not self.server.nobody_types.is_set():
                self._say("A note is being typed on the console. Save it or cancel it there.")
                self.server.nobody_types.wait(_TYPING_S)
            if self._late:
                self._late.join(_HUNG_S)
        finally:
            self._stop()

    def _greet_late(self, server: _Server) -> None:
        server.answered.wait()
        if server is self.server:
            self.greet()

    def _take(self, order: Order) -> None:
        with self._lock:
            order = order.model_copy(update={"id": order.id or secrets.token_hex(8)})
            if self._running and order.session == self._running:
                self._unanswered[order.id] = order
                self._orders.append(order)
            else:  # A backup's drive may hang, which must not hold up the running session's orders.
                self._late = threading.Thread(target=self._carry_out, args=[order, self._late], daemon=True)
                self._late.start()

    def _carry_out(self, order: Order, before: threading.Thread | None) -> None:
        if before:
            before.join()
        self.reply(order, carry_out_late(order, self._data_folders.get(order.session)))

    def _stop(self) -> None:
        server, self.server = self.server, None
        if server:
            server.close()

    def _start(self) -> None:
        self._stop()
        self._starts += 1
        if self._starts <= _MOST_STARTS:
            with suppress(OSError), self._lock:
                self.server = _Server(self._address, self.settings.tablet_address, self._take)
                self.server.outbox.post(self._known)


def settings_of(rig: Rig | None) -> ConsoleSettings:
    return rig.console if rig else ConsoleSettings()


@contextmanager
def open_console(rig: Rig | None, say: Callable[[str], None]) -> Iterator[Link]:
    """Start a console for one session, and `say` its address."""
    settings = settings_of(rig)
    with closing(Link(settings, say, Address(settings.port or 0))) as link:
        yield link


class LastingConsole:
    """One for all of the dialog's sessions, so that an open page stays connected between them."""

    def __init__(self) -> None:
        self.link: Link | None = None
        self._address = Address()
        atexit.register(self.close)

    def serve(self, settings: ConsoleSettings) -> Link:
        """Start it, unless it runs with these settings already, and print its address."""
        if self.link and self.link.url and self.link.settings == settings:
            self.link.greet()
            return self.link
        self.close()
        self._address.port = settings.port or self._address.port
        self.link = Link(settings, lambda text: print(text, flush=True), self._address)
        self.link.post("idle", {})
        return self.link

    def close(self) -> None:
        link, self.link = self.link, None
        if link:
            link.close()


LASTING = LastingConsole()

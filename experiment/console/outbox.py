"""News on its way to the page. Threads do all the waiting, so a session never does any."""

import itertools
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from experiment.flow.desk import Console
from experiment.flow.orders import Order, Reply
from experiment.gaze.source import Flip

News = dict[str, Any]
_MESSAGES_KEPT = 200


class Outbox:
    """Sends from a thread of its own. Unsent news of a topic gives way to newer, so nothing piles up."""

    def __init__(
        self, send: Callable[[News], object], first: News, then: Callable[[], object] = bool
    ) -> None:
        self.sending_since_s: float | None = None
        self._unsent: News = {}
        self._changed, self._closing = threading.Condition(), False
        self.thread = threading.Thread(target=self._run, args=[send, first, then], daemon=True)
        self.thread.start()

    def post(self, news: News, *, only: bool = False) -> None:
        """With `only`, whatever is still unsent is dropped."""
        with self._changed:
            self._unsent = ({} if only else self._unsent) | news
            self._changed.notify()

    def close(self) -> None:
        """The thread ends once all is sent."""
        with self._changed:
            self._closing = True
            self._changed.notify()

    def _run(self, send: Callable[[News], object], news: News, then: Callable[[], object]) -> None:
        with suppress(OSError):
            while news:
                self.sending_since_s = time.monotonic()
                send(news)
                self.sending_since_s = None
                with self._changed:
                    self._changed.wait_for(lambda: self._unsent or self._closing)
                    news, self._unsent = self._unsent, {}
        with suppress(OSError):
            then()


class PagedConsole(Console):
    """A console for which messages, flips and replies are topics like any other."""

    def __init__(self, say: Callable[[str], None]) -> None:
        super().__init__(say)
        self._numbers = itertools.count()
        self._orders: deque[Order] = deque()

    def say(self, text: str) -> None:
        super().say(text)
        number = next(self._numbers)
        self.post(f"said/{os.getpid()}/{number % _MESSAGES_KEPT}", [time.time(), number, text])

    def flipped(self, flip: Flip) -> None:
        self.post("flip", (flip.showing.tag, flip.phase, flip.time_s, flip.scene_time_s, flip.gaze_deg))

    def orders(self) -> list[Order]:
        return [self._orders.popleft() for _ in range(len(self._orders))]

    def reply(self, order: Order, reply: Reply) -> None:
        self.post(f"reply/{order.id}", {"id": order.id, "accepted": reply.accepted, "text": reply.text})

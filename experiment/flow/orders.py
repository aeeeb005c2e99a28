"""The operator's orders, and the one ruling that both offers them on the console and answers them.

An order names what the operator saw. The session may have moved on since, so each is judged when it arrives.
"""

import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field, field_validator

from experiment.flow.presenter import Request
from experiment.record.schema import PRACTICE_BLOCK, block_name

State = Literal[
    "reading",
    "calibrating",
    "poor_calibration",
    "starting",
    "trial",
    "feedback",
    "paused",
    "saving",
    "goodbye",
    "ended",
]
Deed = Literal["pause", "calibrate", "stop", "go_on", "override", "quit", "focus", "flag", "redo"]

_MENUS: dict[Deed, tuple[tuple[State, ...], str, str]] = {
    "go_on": (("paused",), "g", "The session goes on."),
    "override": (("poor_calibration",), "o", "The session goes on with this calibration."),
    "quit": (("paused", "poor_calibration"), "q", "The session saves and quits."),
}
_BUSY_WITH: dict[State, str] = {
    "calibrating": "after the calibration",
    "poor_calibration": "after the calibration",
    "trial": "after this trial",
    "feedback": "after the feedback",
    "saving": "once the block is saved",
}


class Order(BaseModel, frozen=True):
    """A press of one of the console's buttons."""

    do: Deed
    session: str
    """The session's key."""
    block: int = -1
    """The block or run of practice, as the plan's index of its first trial."""
    attempt: int = 1
    """Which attempt of that block."""
    trial: str = ""
    """The showing's tag."""
    note: str = Field("", max_length=1000)
    id: str = Field("", max_length=100)
    """The sender's name for this order, by which it finds the reply."""

    @field_validator("note")
    @classmethod
    def _is_one_plain_line(cls, note: str) -> str:
        """Control characters would be commands to a terminal."""
        return "".join(" " if unicodedata.category(sign) == "Cc" else sign for sign in note).strip()


@dataclass(frozen=True)
class Reply:
    """What will happen, or why not."""

    accepted: bool
    text: str
    key: str = ""
    """The operator's key that does it at once."""
    request: Request | None = None
    """What the flow is to do at its next chance."""


@dataclass(frozen=True)
class Block:
    """A block or run of practice of the present visit."""

    first: int
    number: int
    attempt: int
    begun: bool
    """Whether this attempt has a finished trial."""
    used: bool
    """Whether any attempt has."""

    @property
    def practice(self) -> bool:
        return self.number == PRACTICE_BLOCK

    @property
    def name(self) -> str:
        return block_name(self.number)


@dataclass(frozen=True)
class Situation:
    """Where a session stands."""

    session: str
    state: State
    blocks: tuple[Block, ...]
    block: Block
    """The one that is running, or comes next, or was the last."""
    trial: str
    """The tag of the latest showing."""
    names: Mapping[str, str]
    """What the operator calls each showing, by its tag."""
    trials_to_come: int
    """Besides one that is running."""
    requests: Collection[Request]

    def offers(self) -> dict[str, Order]:
        """The order that each of the console's buttons would give now."""

        def about(do: Deed, block: Block) -> Order:
            return Order(
                do=do, session=self.session, block=block.first, attempt=block.attempt, trial=self.trial
            )

        deeds: tuple[Deed, ...] = ("pause", "calibrate", "stop", "focus", "flag", *_MENUS)
        offers = {str(do): about(do, self.block) for do in deeds}
        for block in self.blocks:
            if block.used:
                offers["redo_practice" if block.practice else "redo_block"] = about("redo", block)
        return offers

    def ruling(self, order: Order) -> Reply:
        """What comes of an order. Nothing is done yet."""
        if order.session != self.session:
            return Reply(False, "That was meant for another session.")
        if order.do == "flag":
            return flag_ruling(order, self.names)
        if self.state == "ended":
            return Reply(False, "The session has ended.")
        match order.do:
            case "focus":
                return Reply(True, "The participant's window takes the keyboard.")
            case "pause":
                return self._pause()
            case "calibrate":
                return self._calibrate()
            case "stop":
                return self._stop(order)
            case "redo":
                return self._redo(order)
        states, key, text = _MENUS[order.do]
        if self.state not in states or order.trial != self.trial:
            return Reply(False, "The session has gone on since then.")
        return Reply(True, text, key)

    @property
    def _when(self) -> str:
        return _BUSY_WITH.get(self.state, "now")

    def _pause(self) -> Reply:
        if self.state == "paused":
            return Reply(False, "The session is paused already.")
        return Reply(True, f"The session pauses {self._when}.", request="pause")

    def _calibrate(self) -> Reply:
        if self.state in ("paused", "poor_calibration") and self.trials_to_come:
            return Reply(True, "The pause ends, and a calibration comes before the next trial.", "c")
        if self.state == "calibrating":
            return Reply(False, "A calibration is running.")
        if not self.trials_to_come:
            return Reply(False, "No trial is left to calibrate for.")
        return Reply(True, "A calibration comes before the next trial.", request="recalibrate")

    def _stop(self, order: Order) -> Reply:
        name = self.names.get(order.trial, "That trial")
        if self.state != "trial" or order.trial != self.trial:
            return Reply(False, f"{name} is no longer running. If it went wrong, flag it.")
        return Reply(True, f"{name} stops and comes again later. The session pauses.", "escape")

    def _redo(self, order: Order) -> Reply:
        """Later trials may run at a speed that a block's staircase found, so none may follow a redo."""
        block = next((block for block in self.blocks if block.first == order.block), None)
        if block is None or not block.used:
            return Reply(False, "That block has no finished trial today.")
        if order.attempt != block.attempt or not block.begun:
            return Reply(False, f"{block.name} has been started again already.")
        later = (b for b in self.blocks if b.first > block.first and b.practice == block.practice and b.used)
        if following := next(later, None):
            name = "a later practice" if block.practice else following.name.lower()
            return Reply(
                False,
                f"{block.name} can no longer be redone, because a trial of {name} is finished. "
                "Flag the trials that went wrong.",
            )
        if "redo" in self.requests:
            return Reply(False, "Another redo is just starting. Try again once it has.")
        if self.state == "trial" and (self.block.practice or not block.practice):
            stopped = f"{self.names[self.trial]} stops, and {block.name.lower()} starts again now."
            return Reply(True, stopped, "escape", "redo")
        when = "now" if self.state == "poor_calibration" else self._when
        return Reply(True, f"{block.name} starts again {when}.", request="redo")


def flag_ruling(order: Order, names: Mapping[str, str]) -> Reply:
    """A note can be added to any of a session's showings, also after its end."""
    if order.trial not in names:
        return Reply(False, "The session has no such trial.")
    return Reply(True, f"{names[order.trial]} is flagged.")

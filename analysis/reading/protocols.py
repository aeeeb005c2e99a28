"""How each participant's session was run: what a report needs of it besides the trials.

`export` writes this beside the tables, so that they tell the same story as the sessions. It holds no date,
address or note.
"""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import JsonValue

from analysis.reading.names import PROTOCOLS_FILE
from calibration.rig import Mount
from calibration.screen import Screen
from experiment.record.errors import RecordError
from experiment.record.files import read_json
from experiment.record.names import any_case
from experiment.record.schema import Event, GazeKind, Stored
from experiment.record.session import Session
from experiment.study.schema import Study
from stimuli.reading.parsing import find_table

_CHECKED_TABLES = ("trajectories", "trials", "gaze", "fixations", "flips")
_TRACKER_SETTINGS = (
    *("model", "software", "eye", "corneal_mode", "elcl_select_configuration"),
    *("use_ellipse_fitter", "heuristic_filter", "pupil_size_diameter"),
)


class Room(Stored):
    """The part of a rig that a methods section tells."""

    screen: Screen
    refresh_hz: float
    display_lag_ms: float
    mount: Mount | None
    rate_hz: int


class Protocol(Stored):
    """One session's plan and equipment."""

    study: Study
    trial_set_hash: str
    gaze: GazeKind
    room: Room | None
    versions: dict[str, str]
    practice_trials: int
    trials: int
    """As planned, without practice."""
    blocks: int
    tracker_settings: tuple[dict[str, JsonValue], ...]
    """What the eye tracker reported of itself, each time that this differed."""
    overrides: int
    """How often the operator went on with a calibration that had failed."""

    @classmethod
    def of(cls, session: Session) -> "Protocol":
        info, rig, events = session.info, session.info.rig, list[Event]()
        with suppress(RecordError):  # Reading the trials names a damaged log.
            events = list(session.events()) if info.real_gaze else []
        logged = [
            {key: event.details[key] for key in _TRACKER_SETTINGS if key in event.details}
            for event in events
            if event.kind == "tracker_settings"
        ]
        room = (
            None
            if rig is None
            else Room(
                screen=rig.screen,
                refresh_hz=rig.refresh_hz,
                display_lag_ms=rig.display_lag_ms,
                mount=rig.tracker.mount,
                rate_hz=rig.tracker.rate_hz,
            )
        )
        return cls.model_construct(  # Checking the study again would take a while for a large cohort.
            study=info.study,
            trial_set_hash=info.trial_set_hash,
            gaze=info.gaze,
            room=room,
            versions=info.versions,
            practice_trials=len(info.practice),
            trials=session.planned_trials,
            blocks=len(info.blocks),
            tracker_settings=tuple(each for at, each in enumerate(logged) if each not in logged[:at]),
            overrides=sum(event.kind == "override" for event in events),
        )


class _Shared(Stored):
    participants: list[str]
    protocol: Protocol


class _File(Stored):
    format_version: Literal[1] = 1
    tables: str | None
    """The `_fingerprint` of tables that came straight from sessions."""
    sessions: list[_Shared]


def write_protocols(
    protocols: Mapping[str, Protocol], folder: Path, *, untouched: bool, further: Sequence[Path] = ()
) -> None:
    """Beside finished tables, with any `further` files. Protocols that are alike are written once."""
    shared: dict[str, _Shared] = {}
    for participant, protocol in protocols.items():
        first = _Shared.model_construct(participants=[], protocol=protocol)
        shared.setdefault(protocol.model_dump_json(), first).participants.append(participant)
    tables = _fingerprint(folder, further) if untouched else None
    content = _File.model_construct(tables=tables, sessions=list(shared.values())).model_dump_json(indent=1)
    (folder / PROTOCOLS_FILE).write_text(content, encoding="utf-8")


def read_protocols(folder: Path, further: Sequence[Path] = ()) -> tuple[dict[str, Protocol], bool]:
    """By participant, and whether the tables are untouched: their units and ids are then known to be right.

    No code that their studies name is ever loaded.
    """
    if not (path := any_case(folder / PROTOCOLS_FILE)).is_file():
        return {}, False
    stored = read_json(path, _File)
    protocols = {name: each.protocol for each in stored.sessions for name in each.participants}
    return protocols, stored.tables == _fingerprint(folder, further)


def _fingerprint(folder: Path, further: Sequence[Path]) -> str:
    digests = []
    for path in filter(None, (find_table(folder, name) for name in _CHECKED_TABLES)):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest()[:16])
    if further:
        digests.append(hashlib.sha256(b"".join(path.read_bytes() for path in further)).hexdigest()[:16])
    return "-".join(digests)

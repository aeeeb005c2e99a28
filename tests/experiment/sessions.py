"""A small study, and sessions of it on the stand-in display."""

from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest
import yaml

from experiment.flow.desk import Console
from experiment.flow.orders import Order
from experiment.launch import launch
from experiment.operator.continuity import Unconfirmed
from experiment.preparation import Options
from experiment.record.data_folder import DataFolder
from tests.experiment.stand_in_display import StandInStage

SMALL = {
    "design": {
        "load": [2, 3],
        "speed_deg_s": 8,
        "scenes_per_condition": 2,
        "practice_scenes": 1,
        "duration_s": 0.5,
    },
    "procedure": {"blocks": 2, "cue_s": 0.1, "feedback_s": 0.1},
    "tracker": {"calibration": "HV5"},
}
SCREEN = {"width_px": 1024, "height_px": 768, "width_cm": 40, "height_cm": 30, "distance_cm": 50}


@dataclass
class Lab:
    """A folder with a study file, a rig file and data. `said` has all that the operator was told."""

    root: Path
    said: list[str] = field(default_factory=list)

    def __post_init__(self):
        self.write_study()

    @property
    def study(self):
        return self.root / "study.yaml"

    @property
    def data(self):
        return DataFolder(self.root / "data")

    @property
    def session(self):
        return self.data.session("007")

    def write_study(self, **sections):
        merged = {name: SMALL.get(name, {}) | sections.get(name, {}) for name in SMALL | sections}
        self.study.write_text(yaml.safe_dump(merged, sort_keys=False), encoding="utf-8")

    def write_rig(self, screen=SCREEN, **keys):
        path = self.root / "rig.yaml"
        path.write_text(yaml.safe_dump({"screen": screen, **keys}), encoding="utf-8")
        return path

    def run(self, person=None, *, stage=None, console=None, **changes):
        stage = stage or StandInStage(person)
        options = replace(Options("007", self.data.path, str(self.study), "mouse"), **changes)
        console = console or Console(self.said.append)
        launch(options, stage.open, self.said.append, open_console=lambda rig, say: nullcontext(console))
        return stage

    def run_anyway(self, **changes):
        """Run a session that needs the operator's yes."""
        with pytest.raises(Unconfirmed) as doubt:
            self.run(**changes)
        self.run(agreed=doubt.value.questions, **changes)

    def events(self, kind):
        return [event.details for event in self.session.events() if event.kind == kind]

    def arguments(self, gaze):
        return ["--study", self.study, "--participant", "007", "--gaze", gaze, "--data", self.data.path]


class Page(Console):
    """Gives each order once its state and trial have come, in turn. What it leaves out is as the page shows.

    In place of an order, a function of the page is just called.
    """

    def __init__(self, lab, *script):
        super().__init__(lab.said.append)
        self.script, self.news, self.replies = list(script), {}, []

    def post(self, topic, news):
        self.news[topic] = news

    def reply(self, order, reply):
        self.replies.append((reply.accepted, reply.text))

    def orders(self):
        state, name = self.news["status"]["state"], self.news.get("scene", {}).get("name")
        if not self.script or self.script[0][:2] != (state, name):
            return []
        if callable(order := self.script.pop(0)[2]):
            return order(self) or []
        offers = self.news["offers"]
        return [Order(**offers.get("redo_block" * (order["do"] == "redo"), offers["pause"])["order"] | order)]


def once(when, act, person):
    """`person`, who the first time that `when(stage)` holds does `act(stage)` instead."""
    done = []

    def behave(stage):
        if not done and when(stage):
            done.append(True)
            act(stage)
        else:
            person(stage)

    return behave

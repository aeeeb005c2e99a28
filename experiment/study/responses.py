"""The questions that a trial can end with.

A response says here, once, what it asks, how it is scored, and what someone scores who remembers the cue and
tracks nothing. The window, the records, the models, the report and the exports all ask it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from model.tracking import Tracking
from stimuli.scene import IntArray, Scene

Given = TypeVar("Given")
HEADING_S = 0.1
"""An object's direction at the end is taken over this time."""


class Targets(Protocol):
    """A scene, or a model's stimulus."""

    @property
    def is_target(self) -> NDArray[np.bool_]: ...


class Cue(Targets, Protocol):
    """All that can be remembered of a scene without tracking."""

    @property
    def territory(self) -> IntArray: ...


@dataclass(frozen=True)
class Answer:
    """What a participant answered. A response uses the field that its `given_as` names."""

    selected: tuple[int, ...] = ()
    """The objects that were clicked. Where targets have labels, the first is the one named for the first."""
    said_target: bool | None = None
    clicked_deg: tuple[float, float] | None = None


@dataclass(frozen=True)
class Response:
    """One trial's question. As it stands here it is about every target, and each gets a click."""

    probed: int | None = None
    """The object that it is about, if that is a single one and has been drawn."""

    name: ClassVar[str]
    """In study files and tables. The study's `words` have its instructions under the same name."""
    given_as: ClassVar[Literal["selected", "said_target", "clicked_deg", ""]] = "selected"
    """The field of `Answer` that holds the answer, which decides the screen."""
    about_one: ClassVar[bool] = False
    labelled: ClassVar[bool] = False
    """Whether the targets show labels during the cue, and an answer counts only for its own label."""
    prompt: ClassVar[str] = ""
    """Which of the study's `words` asks it."""
    verdict: ClassVar[str] = ""
    """Which of them gives the feedback. Empty: `right` or `wrong`."""
    caption: ClassVar[str]
    """For a picture of the trial's end."""
    measure: ClassVar[str] = ""
    """What accuracy is."""
    method: ClassVar[str]
    """For a methods text."""

    @property
    def about(self) -> int:
        """`probed`, for those who know that it has been drawn."""
        assert self.probed is not None
        return self.probed

    def asked(self, load: int) -> int:
        """How many answers it takes."""
        return 1 if self.about_one else load

    def drawn(self, cue: Cue, rng: np.random.Generator, target: bool = True) -> Self:
        """With the object that it will be about: a target or, where that is the question, a nontarget."""
        return (
            replace(self, probed=int(rng.choice(np.flatnonzero(cue.is_target)))) if self.about_one else self
        )

    def offered(self, cue: Cue) -> NDArray[np.bool_]:
        """(objects,): those that stay on the screen for the answer."""
        return np.ones(len(cue.is_target), bool)

    def chance(self, cue: Cue) -> float:
        """The expected accuracy of someone who remembers the cue and tracks nothing."""
        targets, objects = per_territory(cue)
        own = cue.territory[cue.is_target if self.probed is None else self.probed]
        shares = (1 if self.labelled else targets[own]) / objects[own]
        return float(shares.sum() / shares.size)

    def faults(self, cue: Cue) -> Iterator[str]:
        """Why it cannot be asked of such a scene, with the remedy."""
        if not cue.is_target.any():
            yield "a load of 0 leaves nothing to ask. Give it a condition of its own, with `response: watch`."
        elif self.chance(cue) == 1:
            yield "no answer could be wrong. Add nontargets to each ring, region or arena that has a target."

    def n_correct(self, held: IntArray, cue: Targets) -> IntArray:
        """The right answers of a model that ends on `held` (..., targets), the ith for the ith target."""
        right = held == np.flatnonzero(cue.is_target) if self.labelled else cue.is_target.take(held)
        if self.probed is not None:
            right = right & (held == self.probed)
        return np.einsum("...t->...", right.astype(int))

    def answer(self, held: IntArray, scene: Scene) -> Answer:
        """What someone answers who ends on these objects, the ith for the ith target."""
        return Answer(tuple((held if self.labelled else np.sort(held)).tolist()))

    def score(self, answer: Answer, scene: Scene) -> int:
        """How many of the answers are right. Raises ValueError for one that the screen would not take."""
        asked, offered = self.asked(scene.load), self.offered(scene).nonzero()[0].tolist()
        if len(answer.selected) != asked or len(set(answer.selected).intersection(offered)) != asked:
            like = " ".join(scene.object_ids[index] for index in offered[:asked])
            what = "one object" if asked == 1 else f"{asked} different objects"
            raise ValueError(f"Name {what} of scene {scene.id}, like {like}.")
        return int(self.n_correct(np.array(answer.selected, int), scene))

    def facts(self, answer: Answer | None, scene: Scene) -> dict[str, object]:
        """Its columns in a table of trials."""
        probed = {} if self.probed is None else {"probed": scene.object_ids[self.probed]}
        return {"response_kind": self.name, **probed}

    def answer_in(self, facts: Mapping[str, Any], selected: tuple[int, ...] | None) -> Answer | None:
        """The answer that a row of trials holds, if it holds more than a score."""
        return Answer(selected) if selected else None

    @classmethod
    def from_facts(cls, facts: Mapping[str, object], scene: Scene) -> Self:
        """The question that a row of trials holds."""
        if not cls.about_one:
            return cls()
        if (probed := facts.get("probed")) not in scene.object_ids:
            raise ValueError(
                f"it is a {cls.name} trial. Name the object of scene {scene.id} that was asked about in a "
                f"column probed, like {scene.object_ids[scene.is_target.argmax()]}."
            )
        index = scene.object_ids.index(str(probed))
        if not (scene.is_target[index] or cls.given_as == "said_target"):
            raise ValueError(f"in {cls.name}, probed names the target that was asked for. {probed} is none.")
        return cls(index)


class MarkAll(Response):
    name = "mark_all"
    prompt, verdict = "mark_more", "found"
    caption = "The person picks out the targets."
    measure = "the share of targets found"
    method = "participants clicked on all the targets after the motion, guessing if unsure."


class Identify(Response):
    name = "identify"
    labelled = True
    prompt, verdict = "mark_number", "identified"
    caption = "The person says which target is which."
    measure = "the share of targets that were given their own label"
    method = "participants clicked on the targets after the motion, in the order of their labels."

    def facts(self, answer: Answer | None, scene: Scene) -> dict[str, object]:
        marked = {"targets_marked": MarkAll().score(answer, scene)} if answer else {}
        return super().facts(answer, scene) | marked


class Pick(Response):
    name = "pick"
    about_one = True
    prompt = "pick_one"
    caption = "The person picks the target of one ring or region."
    measure = "the share of trials on which the target of one ring or region was picked"
    method = (
        "only the objects of one ring or region stayed after the motion. It was drawn from those that had a "
        "target, and participants clicked on that target."
    )

    def offered(self, cue: Cue) -> NDArray[np.bool_]:
        return cue.territory == cue.territory[self.about]

    def faults(self, cue: Cue) -> Iterator[str]:
        yield from super().faults(cue)
        if (most := per_territory(cue)[0].max()) > 1:
            yield (
                f"pick asks for the one target of a ring or region, but {most} targets share one. Give each "
                "its own with design.regions or design.orbits, lower the load, or use mark_all."
            )

    def answer(self, held: IntArray, scene: Scene) -> Answer:
        return Answer((int(held[self.offered(scene)[held].argmax()]),))


class Locate(Response):
    name = "locate"
    given_as = "clicked_deg"
    about_one = labelled = True
    prompt = "locate_number"
    caption = "The person clicks where one target vanished."
    measure = "the share of clicks that were nearer to the named target than to any object like it"
    method = (
        "the objects vanished after the motion, one target was named by its label, and participants clicked "
        "where it had last been. A click was right if no other object of its ring or region was nearer."
    )

    def offered(self, cue: Cue) -> NDArray[np.bool_]:
        return np.zeros(len(cue.is_target), bool)

    def answer(self, held: IntArray, scene: Scene) -> Answer:
        x_deg, y_deg = scene.xy_deg[-1, held[np.count_nonzero(scene.is_target[: self.about])]].tolist()
        return Answer(clicked_deg=(x_deg, y_deg))

    def score(self, answer: Answer, scene: Scene) -> int:
        distance_deg = np.linalg.norm(scene.xy_deg[-1] - _given(answer.clicked_deg), axis=1)
        distance_deg[scene.territory != scene.territory[self.about]] = np.inf
        return int(distance_deg.argmin() == self.about)

    def facts(self, answer: Answer | None, scene: Scene) -> dict[str, object]:
        if not (answer and answer.clicked_deg):
            return super().facts(answer, scene)
        before_deg, end_deg = scene.positions_at(scene.time_s[-1] - np.array([HEADING_S, 0]))[:, self.about]
        miss_deg, back_deg = answer.clicked_deg - end_deg, before_deg - end_deg
        return super().facts(answer, scene) | {
            "clicked_x_deg": answer.clicked_deg[0],
            "clicked_y_deg": answer.clicked_deg[1],
            "click_error_deg": float(np.hypot(*miss_deg)),
            "click_lag_deg": float(miss_deg @ back_deg / (np.hypot(*back_deg) or np.nan)),
        }

    def answer_in(self, facts: Mapping[str, Any], selected: tuple[int, ...] | None) -> Answer | None:
        x_deg, y_deg = (float(facts.get(name, np.nan)) for name in ("clicked_x_deg", "clicked_y_deg"))
        return Answer(clicked_deg=(x_deg, y_deg)) if np.isfinite(x_deg + y_deg) else None


@dataclass(frozen=True)
class ProbeOne(Response):
    anywhere: bool = False
    """Whether nontargets are probed in territories without a target too, where the cue gives the answer."""

    name = "probe_one"
    given_as = "said_target"
    about_one = True
    prompt = "was_it_a_target"
    caption = "The person says whether one object was a target."
    measure = "the share of right answers about one probed object"
    method = (
        "one object was ringed after the motion, a target in half of the trials, and participants said by "
        "a key whether it was one."
    )

    def drawn(self, cue: Cue, rng: np.random.Generator, target: bool = True) -> Self:
        """The territory is drawn first, whatever the answer is to be, so that it gives nothing away."""
        candidates = cue.is_target == target
        if not self.anywhere:
            targets, objects = per_territory(cue)
            candidates &= cue.territory == rng.choice(np.flatnonzero((targets > 0) & (targets < objects)))
        return replace(self, probed=int(rng.choice(np.flatnonzero(candidates))))

    def chance(self, cue: Cue) -> float:
        """Half of the probes are targets. In each territory, the likelier answer is given."""
        targets, objects = per_territory(cue)
        others = objects - targets
        if not ((targets > 0) & (others > 0)).any():
            return 1.0
        return (
            float(np.maximum(targets / targets.sum(), others / others.sum()).sum() / 2)
            if self.anywhere
            else 0.5
        )

    def n_correct(self, held: IntArray, cue: Targets) -> IntArray:
        return ((held == self.about).any(axis=-1) == cue.is_target[self.about]).astype(int)

    def answer(self, held: IntArray, scene: Scene) -> Answer:
        return Answer(said_target=self.about in held)

    def score(self, answer: Answer, scene: Scene) -> int:
        return int(_given(answer.said_target) == scene.is_target[self.about])

    def facts(self, answer: Answer | None, scene: Scene) -> dict[str, object]:
        facts = super().facts(answer, scene) | {"probed_is_target": float(scene.is_target[self.about])}
        if scene.territory.any():
            facts["probed_anywhere"] = float(self.anywhere)
        return facts | ({"said_target": float(_given(answer.said_target))} if answer else {})

    def answer_in(self, facts: Mapping[str, Any], selected: tuple[int, ...] | None) -> Answer | None:
        if facts.get("said_target") in (0, 1):
            return Answer(said_target=bool(facts["said_target"]))
        return Answer(said_target=self.about in selected) if selected else None

    @classmethod
    def from_facts(cls, facts: Mapping[str, object], scene: Scene) -> Self:
        return cls(super().from_facts(facts, scene).probed, facts.get("probed_anywhere") == 1)


class Watch(Response):
    name = "watch"
    given_as = ""
    caption = "The motion ends. No answer is asked for."
    method = "no answer was asked for."

    def asked(self, load: int) -> int:
        return 0

    def chance(self, cue: Cue) -> float:
        return np.nan

    def faults(self, cue: Cue) -> Iterator[str]:
        return iter(())

    def answer(self, held: IntArray, scene: Scene) -> Answer:
        return Answer()

    def answer_in(self, facts: Mapping[str, Any], selected: tuple[int, ...] | None) -> None:
        return None


RESPONSES: dict[str, type[Response]] = {
    kind.name: kind for kind in (MarkAll, ProbeOne, Identify, Pick, Locate, Watch)
}
if TYPE_CHECKING:
    ResponseName = str
else:
    ResponseName = Literal[*RESPONSES]


QUESTION_COLUMNS = ("response_kind", "probed", "probed_anywhere")
"""All that `asked_in` reads."""


def asked_in(facts: Mapping[str, object], scene: Scene) -> Response:
    """The question of a row of trials. One that does not say is mark_all. Raises ValueError with a remedy."""
    kind = facts.get("response_kind")
    return (RESPONSES[kind] if isinstance(kind, str) else MarkAll if scene.load else Watch).from_facts(
        facts, scene
    )


def right_answers(questions: Sequence[Response], tracking: Tracking) -> IntArray:
    """(gazes, runs): a model's score, with a question for each gaze. One gaze may be asked several."""
    chosen = tracking.chosen.repeat(len(questions) // len(tracking.chosen), axis=0)
    if len(set(questions)) == 1:
        right = questions[0].n_correct(chosen, tracking)
    else:
        right = np.array([each.n_correct(own, tracking) for each, own in zip(questions, chosen, strict=True)])
    is_probe = np.array([[each.given_as == "said_target"] for each in questions])
    if tracking.says_yes is None or not np.count_nonzero(is_probe):
        return right
    of_target = tracking.is_target[[[each.probed or 0] for each in questions]]
    return np.where(is_probe & tracking.says_yes, of_target, right)


def per_territory(cue: Cue) -> tuple[IntArray, IntArray]:
    """How many targets each territory has, and how many objects."""
    objects = np.bincount(cue.territory)
    return np.bincount(cue.territory[cue.is_target], minlength=len(objects)), objects


def cue_gives_away(cue: Cue, index: int) -> bool:
    """Whether this object's territory has only targets, or none."""
    return len(set(cue.is_target[cue.territory == cue.territory[index]].tolist())) == 1


def _given(part: Given | None) -> Given:
    if part is None:
        raise ValueError("The answer is missing.")
    return part

"""Fit each person's skill, and score it on scenes that it was not fitted to."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.fitting.data import Rows
from analysis.fitting.scoring import OWN_SKILL, Fit, Score, by_name, score_tables
from analysis.fitting.simulator import Simulator
from analysis.fitting.skill import SKILL, SkillCurves, Skills
from model.interface import Model
from model.stimulus import FloatArray


def fit_skills(rows: Rows, models: Sequence[Model], simulator: Simulator) -> Fit:
    """Each model is scored with people's own skills, and with the group's for all, to show what they add."""
    fold, person = rows.table["fold"].to_numpy(), rows.table["participant"]
    found: list[tuple[Score, Model, Skills]] = []

    def run(model: Model, skills: pd.Series) -> tuple[FloatArray, FloatArray]:
        plan = [
            (own, model.with_settings(skill=skill)) for skill, own in skills.groupby(skills).indices.items()
        ]
        return simulator.test(rows.shown_to(model), plan, f"Testing {model.name}")

    for name, model in by_name(models).items():
        curves, held_out = SkillCurves.of(rows, model, simulator), pd.DataFrame(index=person.index)
        for label in np.unique(fold):
            people, group, _ = curves.estimate(fold != label)
            held_out.loc[fold == label, OWN_SKILL] = person.map(people[SKILL])
            held_out.loc[fold == label, "group's skill"] = group[SKILL]
        skills = curves.estimate()
        typical = model.with_settings(skill=skills.group[SKILL])
        for whose in held_out:
            shares, losses = run(model, held_out[whose])
            shared = [SKILL] * (whose != OWN_SKILL)
            score = Score(f"{name}, {whose}", str(whose), typical, shared, rows.accuracy(shares), losses)
            found.append((score, model, skills))

    found.sort(key=lambda each: each[0].losses.sum())
    (best, model, skills), every = found[0], np.arange(len(fold))
    fitted, _ = run(model, person.map(skills.people[SKILL]))
    unfitted, _ = run(model, pd.Series(model.settings[SKILL], person.index))
    scored, held_out, warnings = score_tables(rows, every, [each[0] for each in found], fitted, unfitted)
    estimates = pd.concat([skills.group.to_frame("all").T, skills.people[skills.group.index]])
    estimates = estimates.set_axis(["estimate", "ci95_low", "ci95_high"], axis=1)
    return Fit(
        None,
        "each person's skill",
        best.model,
        scored,
        held_out.assign(model=model.name),
        warnings + skills.warnings,
        estimates.reset_index(names="participant").assign(parameter=SKILL),
        resampled="trials",
        group=best.model,
        people=skills.people[[SKILL]].to_dict("index"),
    )

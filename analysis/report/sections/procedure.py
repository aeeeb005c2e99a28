"""What participants saw and did, for the methods text. Each condition and setup is told where it differs."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import PureWindowsPath
from statistics import geometric_mean

import pandas as pd

from analysis.cohorts.cohort import Cohort
from analysis.report.prose import either, filled_in, macros
from analysis.report.wording import capital
from analysis.statistics.setups import setups
from experiment.study.conditions import Condition, conditions_of
from experiment.study.factors import GROUP
from experiment.study.schema import Study
from experiment.study.staircase import sought

_STIMULI = ("objects", "motion", "bounces", "regions", "occluder", "blanks", "repeats")
_TRIAL = ("cue", "viewing", "mask", "probe_dots", "response", "feedback")
"""The macros of methods/condition.txt, in the order in which they are told."""


def procedure_paragraphs(cohort: Cohort) -> list[str]:
    """The stimuli, a trial, and the session, as the sessions' own copies of the study have them."""
    studies = {
        setup.name.removeprefix("setup "): cohort.protocols[setup.participants[0]].study
        for setup in setups(cohort)
    }
    practised = any(protocol.practice_trials for protocol in cohort.protocols.values())
    stimuli, trial, staircase = study_paragraphs(studies, practised=practised)
    anywhere = cohort.trials.reindex(columns=["probed_anywhere"])["probed_anywhere"].dropna()
    trial = " ".join([trial, *filled_in("probes", anywhere=anywhere)])
    return [stimuli, trial, f"{_session(cohort)} {staircase}".strip()]


def study_paragraphs(studies: Mapping[str, Study], *, practised: bool = True) -> list[str]:
    """The stimuli, a trial, and any staircase. `studies` has one for each setup."""
    conditions = [
        replace(condition, levels=condition.levels | {"setup": setup})
        for setup, study in studies.items()
        for condition in conditions_of(study)
    ]
    say = macros(
        "condition",
        practised=practised,
        sought=sought,
        geometric_mean=geometric_mean,
        # The session may have run on another system, and a Windows path splits at either slash.
        file_name=lambda path: PureWindowsPath(path).name,
    )
    return [_told(say, topics, conditions) for topics in (_STIMULI, _TRIAL, ["staircase"])]


def _told(say: Callable[..., str], topics: Iterable[str], conditions: list[Condition]) -> str:
    """Each topic once, or once for each set of conditions in which it differs."""
    sentences = []
    for topic in topics:
        texts = pd.Series([say(topic, each.design, each.procedure, each.display) for each in conditions])
        levels = pd.DataFrame([condition.levels for condition in conditions]).fillna("")
        if texts.nunique() == 1:
            sentences.append(capital(texts[0]))
            continue
        for factor in list(levels):  # Keep only the factors that decide the text.
            others = [levels[name] for name in levels if name != factor]
            if others and texts.groupby(others).nunique().max() == 1:
                levels = levels.drop(columns=factor)
        ways = {text: own.drop_duplicates() for text, own in levels.groupby(texts, sort=False)}
        usual = max(ways, key=lambda text: len(ways[text])) if "" not in ways and levels.shape[1] > 1 else ""
        sentences += [f"Where {_where(own)}, {text}" for text, own in ways.items() if text not in ("", usual)]
        sentences += [f"Otherwise, {usual}"] * bool(usual)
    return " ".join(filter(None, sentences))


def _where(levels: pd.DataFrame) -> str:
    if levels.shape[1] == 1:
        return f"{levels.columns[0]} was {either(levels.iloc[:, 0])}"
    rows = levels.to_dict("records")
    return ", or ".join(" and ".join(f"{name} was {level}" for name, level in row.items()) for row in rows)


def _adaptive(study: Study) -> list[bool]:
    return [each.procedure.adaptive for each in conditions_of(study)]


def _session(cohort: Cohort) -> str:
    protocols = [cohort.protocols[name] for name in cohort.trials["participant"].unique()]
    studies = [cohort.protocols[setup.participants[0]].study for setup in setups(cohort)]
    orders, groups = [study.order for study in studies], []
    if GROUP in cohort.layout.own:
        people = cohort.trials.groupby(GROUP)["participant"].nunique()
        groups = [f"{name} ({people[name]})" for name in cohort.layout.levels[GROUP] if name in people]
    [paragraph] = filled_in(
        "session",
        trials=either(sorted(each.trials for each in protocols)),
        blocks=either(sorted(each.blocks for each in protocols)),
        practice=either(sorted(each.practice_trials for each in protocols)),
        practice_planned=any(each.design.practice_scenes for own in studies for each in conditions_of(own)),
        simulated=all(each.gaze == "simulated" for each in protocols),
        all_visits=dict.fromkeys(tuple(study.visits) for study in studies if study.visits),
        blockings=dict.fromkeys(
            (order.blocked_by, order.counterbalance) for order in orders if order.blocked_by
        ),
        sharings=dict.fromkeys(
            study.order.scenes
            for study in studies
            if (study.conditions or study.visits)
            and not study.design.trajectories
            and not all(_adaptive(study))
        ),
        fresh_scenes=any(any(_adaptive(study)) for study in studies),
        groups=groups,
        grouping=cohort.study.grouping,
    )
    return paragraph

"""What a study asks of one participant, so that it can be judged before anyone sits down."""

from collections import Counter
from collections.abc import Iterator

from calibration.screen import Screen
from experiment.operator.guessers import without_tracking
from experiment.operator.one_target import with_one_target
from experiment.operator.untranslated import untranslated
from experiment.record.cues import checked_cues
from experiment.record.materials import Materials
from experiment.record.planning import plan_session
from experiment.record.schedule import stretches
from experiment.record.schema import PRACTICE_BLOCK, Planned
from experiment.study.conditions import name_of
from experiment.study.factors import GROUP, VISIT
from experiment.study.schema import Study
from stimuli.reading.text import count
from stimuli.trial_set import TrialSet

# Round guesses at what people take, which no data stand behind.
_BLOCK_S = 120
_START_S = 1.5
_ANSWER_S = 1.0


def overview(study: Study, trial_set: TrialSet) -> Iterator[str]:
    """For each group and visit, its length and its trials in each condition."""
    yield from checked_cues(study, trial_set)
    alike: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for group in study.groups or [""]:
        alike.setdefault(tuple(_visits(study, trial_set, group)), []).append(group)
    for visits, groups in alike.items():
        named = ("each group" if len(alike) == 1 else f"{GROUP}s {', '.join(groups)}") if groups[1:] else ""
        for visit, text in visits:
            titles = named or (groups[0] and f"{GROUP} {groups[0]}"), visit and f"{VISIT} {visit}"
            title = ", ".join(filter(None, titles)) or "a session"
            yield f"{title[0].upper()}{title[1:]}: {text}"
    yield from without_tracking(study, trial_set)
    yield from with_one_target(study, trial_set)
    yield (
        f"Times allow {_BLOCK_S // 60} minutes a block for calibration and rest, {_START_S:g} s to start "
        f"a trial and {_ANSWER_S:g} s for each click or key."
    )
    if english := untranslated(study, trial_set):
        yield f"Texts that participants may see in the built-in English: {', '.join(english)}."


def _visits(study: Study, trial_set: TrialSet, group: str) -> Iterator[tuple[str, str]]:
    """Each visit's name, and what it takes."""
    info = plan_session("1", study, trial_set, "simulated", Screen(), group=group or None)
    materials = Materials(info, trial_set)
    for visit in dict.fromkeys(planned.visit for planned in info.plan):
        plan = [planned for planned in info.plan if planned.visit == visit]
        main = [planned for planned in plan if planned.block != PRACTICE_BLOCK]
        seconds = _BLOCK_S * len(stretches(plan)) + sum(_trial_s(materials, planned) for planned in plan)
        length = (
            f"about {seconds / 60:.0f} minutes. {count(len(main), 'trial')} in "
            f"{count(len(stretches(main)), 'block')}, and {len(plan) - len(main)} for practice."
        )
        yield visit, "\n".join([length, *_counts(materials, main)])


def _trial_s(materials: Materials, planned: Planned) -> float:
    scene, procedure = materials.trial_set.scene(planned.scene), materials.condition(planned).procedure
    question = procedure.question
    presses = question.asked(scene.load) + (question.given_as in ("selected", "clicked_deg"))
    feedback = procedure.gives_feedback(practice=planned.block == PRACTICE_BLOCK)
    shown_s = procedure.still_s + procedure.cue_s + float(scene.time_s[-1])
    return _START_S + shown_s + presses * _ANSWER_S + bool(presses) * feedback * procedure.feedback_s


def _counts(materials: Materials, plan: list[Planned]) -> Iterator[str]:
    cells: dict[str, Counter[str]] = {}
    factors: dict[str, dict[str, set[object]]] = {}
    for planned in plan:
        own = name_of({k: level for k, level in planned.levels.items() if k not in (GROUP, VISIT)})
        name = ", ".join(
            filter(None, (own, planned.staircase and ("at own speed", "staircase")[planned.adapts]))
        )
        levels = {
            k: v for k, v in materials.trial_set.scene(planned.scene).factors.items() if k != "repeat_of"
        }
        if "speed_rev_s" in levels:
            levels.pop("speed_deg_s", None)
        cells.setdefault(name, Counter())[name_of(levels)] += 1
        for factor, level in levels.items():
            factors.setdefault(name, {}).setdefault(factor, set()).add(level)
    for name, counts in sorted(cells.items()):
        crossed = " × ".join(f for f, levels in factors[name].items() if len(levels) > 1)
        each = " to ".join(map(str, sorted({min(counts.values()), max(counts.values())})))
        detail = f", {each} for each {crossed}" if crossed else ""
        yield f"  {name or 'All'}: {count(counts.total(), 'trial')}{detail}."

"""Run every analysis that a cohort allows."""

from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata

from analysis.errors import NotComputable
from analysis.fitting.skill import has_skill
from analysis.report.clips import Clip, example_clips
from analysis.report.content import Report, Section
from analysis.report.evidence import Basis, Evidence
from analysis.report.reuse import LIBRARIES
from analysis.report.sections.accuracy import accuracy_section
from analysis.report.sections.design import design_section
from analysis.report.sections.eyes import eye_sections
from analysis.report.sections.gaze_effect import controls_section, gaze_conclusion
from analysis.report.sections.ideal import ideal_section
from analysis.report.sections.individuals import agreement_section, differences_section, link_section
from analysis.report.sections.looking import looking_section
from analysis.report.sections.losses import inferred_losses, losses_section
from analysis.report.sections.methods import methods_section
from analysis.report.sections.objects import objects_section
from analysis.report.sections.performance import performance_sections
from analysis.report.sections.quality import quality_section
from analysis.report.sections.replication import replication_section
from analysis.report.sections.skill import fitted_to_these_data, skill_curves, skill_section
from analysis.report.sections.variants import OWN_SECTIONS
from analysis.running.models import stored_form
from analysis.statistics.controls import EARLY_SHARE
from analysis.statistics.design import PEERS
from analysis.statistics.link import ALPHA
from analysis.statistics.published import Published, published_results
from experiment.record.versions import software_versions
from model.errors import ModelError
from stimuli.reading.text import count

ENOUGH_RUNS = 32
_POLICIES = {
    "centroid": "at the middle of the targets",
    "centre": "at the centre of the screen",
    "cue": "at the cue that people were to follow",
    "own": "where it chooses,",
    "crowding": "towards the most crowded targets",
}


def build_report(evidence: Evidence, *, published: bool = False, ideal: bool = False) -> Report:
    """The report's content.

    `published` lays the results of the paradigm's paper over the figures. `ideal` adds the ideal gaze.
    """
    report, sections = begin_report(evidence, published=published, ideal=ideal)
    report.sections.extend(sections)
    return report


def work_ahead(basis: Basis) -> None:
    """The sections' long work that needs no control gaze. The plain runs will tell of a model's fault."""
    with suppress(NotComputable, ModelError):
        basis.once(inferred_losses)
    if has_skill(basis.model):
        with suppress(NotComputable, ModelError):
            basis.once(skill_curves)


def begin_report(evidence: Evidence, *, published: bool, ideal: bool) -> tuple[Report, Iterator[Section]]:
    """A report with no sections or clips yet, and those sections, each worked out when it is asked for."""
    cohort, model = evidence.cohort, evidence.model
    pictures = any(scene.pictures or scene.occluder for scene in cohort.scenes.values())
    paper = published_results(pictures, model.variant) if published else Published()
    conclusion = "not_tested" if cohort.policy else gaze_conclusion(evidence)
    notices = [
        *(notice for notice in cohort.notices if notice not in cohort.warnings),
        *cohort.design_notices,
        *evidence.notes,
    ]
    notices += model.caveats
    if evidence.runs < ENOUGH_RUNS:
        notices.append(
            f"With only {evidence.runs} runs, Monte Carlo noise lowers the model's correlations and ROC "
            f"areas. For a paper, give --runs {ENOUGH_RUNS} or more."
        )
    if published:
        notices.append(
            f"Dashed lines and hollow grey points are from {paper.citation}. They are comparable only as "
            "far as the designs agree."
        )

    title = cohort.study.name if cohort.protocols else cohort.path.resolve().name
    people = cohort.trials["participant"].nunique()
    report = Report(
        title,
        cohort.label,
        notices,
        conclusion,
        f"{count(people, 'participant')}, {count(len(cohort.trials), 'trial')}"
        + f": only those where {evidence.where}" * bool(evidence.where),
        _model_summary(evidence),
        [],
        [],
        _settings(evidence),
    )
    return report, _with_methods(evidence, _analyses(evidence, paper, ideal, report.clips))


def _with_methods(evidence: Evidence, analyses: Iterator[Section]) -> Iterator[Section]:
    made = []
    for section in analyses:
        made.append(section)
        yield section
    yield methods_section(evidence, made)
    yield _data_section(evidence)


def _analyses(evidence: Evidence, paper: Published, ideal: bool, clips: list[Clip]) -> Iterator[Section]:
    model, has_gaze = evidence.model, not evidence.cohort.policy
    if finding := evidence.cohort.study.finding:
        yield replication_section(evidence, finding)
    accuracy = accuracy_section(evidence, paper)
    accuracy.doubts[:0] = fitted_to_these_data(evidence)
    yield accuracy
    yield design_section(evidence, paper)
    yield from performance_sections(evidence)
    yield differences_section(evidence, paper)
    if has_skill(model):
        yield skill_section(evidence)
    if has_gaze:
        yield looking_section(evidence, paper)
        yield from eye_sections(evidence)
        yield link_section(evidence, paper)
        yield controls_section(evidence)
    yield agreement_section(evidence)
    yield objects_section(evidence)
    on_losses, losses = losses_section(evidence)
    yield on_losses
    clips += example_clips(evidence, losses)
    if has_gaze:
        yield ideal_section(evidence, search=ideal)
    if own_section := OWN_SECTIONS.get(type(model)):
        yield own_section(evidence, model, paper)
    yield quality_section(evidence)


def _model_summary(evidence: Evidence) -> str:
    looking = "looking wherever the participant looked"
    if policy := evidence.cohort.policy:
        free = "where it chooses" if evidence.cohort.looks_itself.any() else _POLICIES["centroid"]
        where = _POLICIES.get(policy, f"at each trial's cross or cue, or else {free},")
        looking = f"looking {where} in place of people's gaze"
    opening = f"The model is a computer program that does the same trials, {looking}."
    return f"{opening} {evidence.model.summary}"


def _data_section(evidence: Evidence) -> Section:
    section = Section("data", "Data and settings")
    section.table(
        "trials",
        "Each trial: design, response, the model under each gaze, and gaze measures.",
        evidence.trials.drop(columns=PEERS),
        "file",
    )
    return section


def _settings(evidence: Evidence) -> dict[str, object]:
    cohort = evidence.cohort
    stated = next((protocol.trial_set_hash for protocol in cohort.protocols.values()), None)
    return {
        "source": str(cohort.path),
        "trial_set_hash": stated or (cohort.trial_set and cohort.trial_set.hash),
        "runs": evidence.runs,
        "seed": evidence.seed,
        "where": evidence.where,
        "signal": cohort.signal,
        "policy": cohort.policy,
        "alpha": ALPHA,
        "early_share": EARLY_SHARE,
        "model": stored_form(evidence.model),
        "exclusion": cohort.study.exclusion.model_dump(mode="json"),
        "parser": cohort.study.tracker.parser.model_dump(mode="json"),
        "design": cohort.design and cohort.design.model_dump(mode="json"),
        "versions": software_versions() | {name: metadata.version(name) for name in LIBRARIES},
    }

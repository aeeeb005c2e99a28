"""The findings on one measure of how well people did: the study's questions, and the design's effects."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from analysis.report.content import Finding, Omission, Rank, Section
from analysis.report.sections.design_words import (
    MOST_CONTRASTS,
    Outcome,
    Row,
    basis_words,
    contrast_words,
    extrapolation_words,
    main_effect_words,
    model_verdict,
    scenes_verdict,
)
from analysis.report.wording import capital, factor_words, listed, number, p_value
from analysis.statistics.contrasts import Contrast, cell_means, contrasts_of, in_order, questions
from analysis.statistics.design import GROUP, VISIT, at_levels, factor_title, level_text
from analysis.statistics.effects import effect_name
from analysis.statistics.link import ALPHA
from analysis.statistics.scores import Term, Weights
from analysis.writing.figures import measures as figures
from experiment.study.questions import Planned, weights_by_factor

_MOST_PANELS = 4


@dataclass(frozen=True, eq=False)
class Results:
    """An outcome's rows of the tables of effects and of contrasts."""

    outcome: Outcome
    effects: pd.DataFrame
    contrasts: pd.DataFrame
    planned: Planned

    def of_questions(
        self, section: Section, skip: Callable[[Weights], bool] = lambda _: False
    ) -> dict[Term, Finding]:
        """A finding for each effect that has planned contrasts. The section is told of any that failed."""
        asked, unusable = questions(self.outcome.result, self.planned)
        asked = [contrast for contrast in asked if not skip(contrast.weights)]
        answered = self._with_rows(asked)
        for contrast in asked:
            if not any(contrast is each for each, _ in answered):
                unusable[contrast.name] = "Too few participants have the conditions that it takes."
        section.parts += [
            Omission(f"The contrast “{name}”, in {self.outcome.words}", why) for name, why in unusable.items()
        ]
        terms = dict.fromkeys(contrast.term for contrast, _ in answered)
        return {term: self._question([pair for pair in answered if pair[0].term == term]) for term in terms}

    def of_effect(self, row: Row) -> tuple[Term, Finding]:
        """For a row of the table of effects."""
        outcome, result = self.outcome, self.outcome.result
        term = in_order(next(term for term in result.effects if effect_name(term) == row["effect"]), result)
        own = self._with_rows([each for each in contrasts_of(result, self.planned) if each.term == term])
        name, measure = f"design: {row['measure']} by {row['effect']}", outcome.words
        test = _joined(
            f"{_test(row)}, over {outcome.people(row)}.",
            basis_words(outcome, row, term) * (term in result.partly),
            f"With Holm's adjustment over all effects on {measure} it does not pass "
            f"({p_value(row['p_holm'])})." * bool(row["found"] and row["p_holm"] > ALPHA),
        )
        doubt = extrapolation_words(outcome, own)
        notes = [self._twins(term, result.partly.get(term, {}) if len(term) > 1 else {})]
        if len(term) > 1:
            factors = listed(map(factor_title, term))
            answer = f"The effects of {factors} on {measure} depended on each other."
            plain = [answer]
            if own:
                plain[0] = (
                    f"The effect of {factor_words(term[-1])} on {measure} depended on "
                    f"{listed(map(factor_words, term[:-1]))}."
                )
                plain.append(doubt or contrast_words(outcome, *_clearest(own), adjusted=len(own) > 1))
            notes = [scenes_verdict(row), model_verdict(row), *notes]
            detail = _joined(test, doubt, *notes)
            finding = Finding(name, f"Did {factors} interact in {measure}?", answer, detail, found=True)
            return term, replace(finding, plain=_joined(*plain, *notes)).sized(
                "partial η²", row, "partial_eta2"
            )
        means = listed(f"{outcome.level(mean)} ({level})" for level, mean in outcome.means(term)[""].items())
        passed = bool(row["p"] <= ALPHA)
        answer = (
            f"{capital(measure)} {'differed' if passed else 'did not differ reliably'} with {row['effect']}."
        )
        finding = Finding(
            name,
            f"Did {measure} depend on {row['effect']}?",
            _joined(answer, scenes_verdict(row) * passed),
            _joined(
                f"The means were {means}: {test}", self._told(own) * passed, doubt, model_verdict(row), *notes
            ),
            row["found"],
            plain=_joined(main_effect_words(outcome, row, term[0], own), *notes),
        )
        if own:
            finding = finding.sized(_clearest(own)[1]["contrast"], _clearest(own)[1], "difference")
        return term, finding

    def draw(self, section: Section, name: str, terms: list[Term]) -> None:
        """Add a figure of the means that the findings on these terms quote."""
        outcome = self.outcome
        if tables := [cell_means(outcome.result, term) for term in list(dict.fromkeys(terms))[:_MOST_PANELS]]:
            kind = "geometric means" if outcome.logs else "means"
            caption = f"{outcome.axis}: {kind} over people, with 95% intervals."
            table = pd.concat(tables, ignore_index=True)
            section.plot(
                name, caption, figures.cell_means, table, outcome.axis, not outcome.unit, outcome.logs
            )

    def _question(self, own: list[tuple[Contrast, Row]]) -> Finding:
        outcome, several = self.outcome, len(own) > 1
        stated = {name for name, _ in weights_by_factor(self.planned)}
        clear = [row["p_holm"] <= ALPHA and not row.get("p_new_scenes", 0) > ALPHA for _, row in own]
        (first, lead), measure = own[0] if own[0][0].name in stated else _clearest(own), outcome.words
        if first.name in stated:
            question = f"What did the planned comparison of {first.effect} show in {measure}?"
            claims = [
                f"The planned comparison “{row['contrast']}” showed {'a' if found else 'no clear'} "
                f"difference in {measure}."
                for (_, row), found in zip(own, clear, strict=True)
            ]
            shown = own[:MOST_CONTRASTS]
        else:
            visits = " to ".join(map(level_text, reversed(list(first.weights[VISIT]))))
            question = f"Did the groups' gains in {measure} differ?"
            verb = "differed" if any(clear) else "did not clearly differ"
            claims, shown = [f"The groups' gains in {measure} from {visits} {verb}."], [(first, lead)]
            if several and any(clear):
                pair = " and ".join(map(level_text, first.weights[GROUP]))
                claims[0] += f" Of {len(own)} pairs of groups, {pair} differed most clearly."
        plain = [
            _joined(
                claim,
                contrast_words(outcome, contrast, row, adjusted=several),
                extrapolation_words(outcome, [(contrast, row)]),
                scenes_verdict(row) * (row["p_holm"] <= ALPHA),
                self._twins(contrast.term, contrast.weights),
            )
            for claim, (contrast, row) in zip(claims, shown, strict=False)
        ]
        more = f"The table of contrasts has {len(own) - len(shown)} more." * (len(own) > len(shown))
        tests = "; ".join(
            f"{row['contrast']}: {outcome.estimate(row, adjusted=several)}, t({row['df']}) = "
            f"{number(row['t'])}, d = {number(row['d'])}"
            for _, row in own
        )
        finding = Finding(
            f"planned: {outcome.result.value} by {first.effect}",
            question,
            " ".join(claims),
            f"{tests}.",
            any(clear),
            plain=_joined(*plain, more),
            rank=Rank.PLANNED,
        )
        return finding.sized(first.name, lead, "difference")

    def _with_rows(self, contrasts: list[Contrast]) -> list[tuple[Contrast, Row]]:
        rows = {
            (row["effect"], row["contrast"]): row
            for row in self.contrasts.to_dict("records")
            if row["measure"] == self.outcome.result.value
        }
        return [(each, rows[key]) for each in contrasts if (key := (each.effect, each.name)) in rows]

    def _told(self, own: list[tuple[Contrast, Row]]) -> str:
        """Those that pass Holm's adjustment with their intervals, and the rest by name."""
        rows = sorted((row for _, row in own), key=lambda row: row["p"])
        passed = [row for row in rows if row["p_holm"] <= ALPHA]
        clauses = [
            f"{row['contrast']}: {self.outcome.estimate(row, adjusted=len(rows) > 1)}"
            for row in passed[:MOST_CONTRASTS]
        ]
        if 0 < len(rows) - len(passed) <= MOST_CONTRASTS:
            clauses.append(f"not reliable: {listed(row['contrast'] for row in rows[len(passed) :])}")
        family = f", with Holm's adjustment over this effect's {len(rows)} only" * (len(rows) > 1)
        return f"Contrasts{family}: {'; '.join(clauses)}." if clauses else ""

    def _twins(self, term: Term, levels: Mapping[str, Collection]) -> str:
        """Names the factors that change with the term's, at these levels."""
        result = self.outcome.result
        trials = at_levels(result.trials, levels)
        twins = [
            factor_title(name)
            for name, kept in result.twins.items()
            if set(kept) & set(term)
            and len(trials.groupby(list(term))[name].unique().map(frozenset).unique()) > 1
        ]
        return f"It cannot be told from an effect of {listed(twins)}, which changed with it." * bool(twins)


def _clearest(own: list[tuple[Contrast, Row]]) -> tuple[Contrast, Row]:
    return min(own, key=lambda pair: pair[1]["p"])


def _test(row: Row) -> str:
    freedom = ", ".join(f"{round(row[name], 1):g}" for name in ("df1", "df2"))
    return (
        f"F({freedom}) = {number(row['F'])}, {p_value(row['p'])}, partial η² = {number(row['partial_eta2'])}"
    )


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))

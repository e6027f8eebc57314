"""`hakotui compare` of dialogue logs or of many runs: one table, and what differs in it."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from hakotui.analysis.difference import Difference
from hakotui.analysis.figure import Figure, format_size
from hakotui.analysis.judge_scores import Score, score_json
from hakotui.analysis.lineup import Lineup, Member, Pairing
from hakotui.analysis.sample_size import MOST_BLOCKS, ToTell
from hakotui.analysis.scopes import shown_name
from hakotui.base.differences import Unpaired
from hakotui.base.messages import Message, Words, clauses, listed, msg, plural, sentences
from hakotui.report.blocks import Bullets, Cell, Document, Heading, Prose, Table
from hakotui.report.styled_text import Text, joined, styled, width_of

_MOST_IN_FULL = 4  # pairings; more get only their sentence
_GAP = 2  # cells between columns


def lineup_document(lineup: Lineup, width: int | None = None) -> Document:
    """The answer, the table, then each difference. `width` folds a table that is wider."""
    yield from answers_document(lineup, lineup.pairings)
    yield from table_document(lineup, width)
    in_full = lineup.pairings if len(lineup.pairings) <= _MOST_IN_FULL else []
    if details := [block for pairing in in_full for block in _differences(lineup, pairing)]:
        yield from details
        yield Prose(
            msg(
                "A difference is the mean over the scenarios and seeds that both sides played, "
                "in points for a rate. “Lower” and “higher” survive Holm's correction."
            ),
            msg("To tell: the conversations a side that would tell it, tested alone."),
        )


def answers_document(lineup: Lineup, pairings: Sequence[Pairing]) -> Document:
    if lineup.primary and pairings:
        title = lineup.measures[lineup.primary].title
        yield Heading(msg("{measure}, tested alone at 5%", measure=title))
    for pairing in pairings:
        yield Prose(
            styled(pairing.title, "bold"),
            answer(lineup, pairing),
            *other_changes(pairing),
        )
    if not pairings:
        yield Prose(msg("Nothing to compare: that takes two conditions, or two runs with turns."))


def table_document(lineup: Lineup, width: int | None = None) -> Document:
    """Who is compared, then a column of figures for each."""
    header: list[Words] = ["", msg("Run"), msg("Condition"), msg("Model"), msg("Played"), ""]
    yield Table(header, [_about(member) for member in lineup.members])
    titles = [each.title for each in lineup.shown]
    columns: list[list[Text]] = [
        [member.label, *(_figure_cell(member, each.name) for each in lineup.shown)]
        for member in lineup.members
    ]
    corner = msg("Mean (95% interval)")
    room = (width or sys.maxsize) - max(map(width_of, [corner, *titles]))
    first = 0
    for count in _columns_that_fit(columns, room):
        members, part = lineup.members[first : first + count], columns[first : first + count]
        rows = list(zip(titles, *(column[1:] for column in part), strict=True))
        yield Table([corner, *(member.label for member in members)], rows)
        first += count
    yield Bullets(list(_footnotes(lineup)))


def answer(lineup: Lineup, pairing: Pairing) -> Words:
    """What can be said of a pairing: of the primary if there is one, else of all its measures."""
    contrast = pairing.contrast
    if lineup.primary:
        others = clauses(
            msg("{rate}: {difference}", rate=each.title, difference=each.sentence)
            for each in contrast.judged
            if each.significant and each.metric != lineup.primary
        )
        own = difference_answer(pairing, contrast.differences[lineup.primary])
        return sentences([own, others and msg("Also, {changes}.", changes=others)])
    tested = [each for each in lineup.differences_shown(pairing) if each.p_value is not None]
    tested = tested or [each for each in contrast.judged if each.p_value is not None]
    if not tested or any(each.significant for each in tested):
        return msg("{clause}.", clause=contrast.headline)
    nearest = min(tested, key=lambda each: each.p_value or 0)
    if nearest.paired and nearest.paired.excludes_zero:
        seen = msg(
            "{measure}, {difference}, may be chance among this many comparisons.",
            measure=nearest.title,
            difference=_with_unit(nearest),
        )
    elif nearest.delta:
        seen = msg(
            "No difference can be told. The nearest is {measure}, {difference}.",
            measure=nearest.title,
            difference=_with_unit(nearest),
        )
    else:
        seen = msg(
            "No difference was seen, but one may hide: {measure} is {difference}.",
            measure=nearest.title,
            difference=_with_unit(nearest),
        )
    alone = msg("That is with --primary {name}.", name=_typed_name(nearest))
    has_number = (needed := pairing.to_tell(nearest)) and needed.blocks
    return sentences([seen, _what_it_takes(pairing, nearest), alone if has_number else None])


def difference_answer(pairing: Pairing, difference: Difference) -> Words:
    """Both figures, their difference, and either the finding or what it would take."""
    old, new = (each.variant.figure(difference.metric) for each in (pairing.before, pairing.after))
    figures = msg("{before} → {after}.", before=_value(old), after=_value(new))
    found = msg("{measure}: {finding}.", measure=difference.title, finding=difference.sentence)
    if difference.p_value is None or not difference.paired:
        return sentences([figures, found])
    amount = _with_unit(difference)
    if isinstance(difference.paired, Unpaired):
        size = msg("Each corrected by its own labels: {difference}.", difference=amount)
    else:
        count = difference.paired.blocks
        size = msg(
            "Mean of {count:,} paired conversations: {difference}.", count=count, difference=amount
        )
    if difference.significant:
        return sentences([figures, size, found])
    untold = msg("No difference can be told.")
    if difference.paired.excludes_zero:
        untold = msg("That may be chance among this many comparisons.")
    return sentences([figures, size, untold, _what_it_takes(pairing, difference)])


def other_changes(pairing: Pairing) -> Iterator[Message]:
    """What else may be behind a difference."""
    old, new = pairing.before.variant, pairing.after.variant
    if old.model and new.model and old.model != new.model:
        yield msg("The model differs: {before} → {after}.", before=old.model, after=new.model)
    ones, others = ({scenario for scenario, _ in each.arm.blocks} for each in (old, new))
    if ones & others and (apart := ones ^ others):
        yield msg("Only one side played {scenarios}.", scenarios=listed(sorted(map(str, apart))))
    elif ones != others and pairing.contrast.judged:
        yield msg("The two played no scenario in common.")


def to_tell_cell(needed: ToTell | None) -> Words:
    """Blank where no difference was seen, since the number would be about another size."""
    if needed is None or not needed.is_observed:
        return ""
    return f"{needed.blocks:,}" if needed.blocks else f">{MOST_BLOCKS:,}"


def table_json(lineup: Lineup) -> list[dict[str, Any]]:
    measures = lineup.measures
    rows = []
    for member in lineup.members:
        variant = member.variant
        scores = {each.logged_as: variant.figure(name) for name, each in measures.scores.items()}
        metrics = (name for name in measures if name not in measures.scores)
        rows.append(
            {
                **_member_json(member),
                "path": str(variant.run.location.path),
                "model": variant.model,
                "sessions": len(variant.sessions),
                "metrics": {name: variant.figure(name).as_json() for name in metrics},
                "scores": {n: score_json(f) for n, f in scores.items() if f.value is not None},
            }
        )
    return rows


def differences_json(lineup: Lineup, pairings: Iterable[Pairing]) -> list[dict[str, Any]]:
    documents = []
    for pairing in pairings:
        parts: dict[str, dict[str, Any]] = {"metrics": {}, "scores": {}}
        for name, difference in pairing.contrast.differences.items():
            document = difference.as_json() | {"sentence": difference.sentence}
            if needed := pairing.to_tell(difference):
                document["to_tell"] = {"conversations": needed.blocks, "size": needed.size}
            score = lineup.measures.scores.get(name)
            parts["scores" if score else "metrics"][score.logged_as if score else name] = document
        sides = {"a": _member_json(pairing.before), "b": _member_json(pairing.after)}
        documents.append(sides | {"answer": answer(lineup, pairing)} | parts)
    return documents


def lineup_json(lineup: Lineup, pairings: Iterable[Pairing]) -> dict[str, Any]:
    return {
        "format": 1,
        "primary": lineup.primary,
        "table": table_json(lineup),
        "differences": differences_json(lineup, pairings),
    }


def _member_json(member: Member) -> dict[str, Any]:
    condition = "+".join(filter(None, member.variant.conditions)) or None
    return {"run": member.run_name, "condition": condition}


def _about(member: Member) -> list[Text]:
    variant, assessment = member.variant, member.assessment
    count, turns = len(variant.sessions), variant.figure("turns").text
    if assessment.has_gates:
        played = plural("{count} session", "{count:,} sessions", count)
    else:
        played = plural("{count} conversation", "{count:,} conversations", count)
    is_partial = assessment.provisional or assessment.incomplete
    notes = [
        msg("simulated") if variant.run.info.simulated else None,
        msg("not whole") if is_partial else None,
    ]
    return [
        member.tag,
        member.run_name,
        shown_name(variant.name),
        variant.model or "–",
        msg("{sessions}, {turns} turns", sessions=played, turns=turns),
        styled(listed(notes), "warn"),
    ]


def _figure_cell(member: Member, name: str) -> Text:
    """A score that only some of the conversations have says how many."""
    figure = member.variant.figure(name)
    if figure.gm_off:
        return styled(msg("GM off"), "dim")
    parts: list[Text] = [figure.text]
    if figure.interval:
        parts.append(styled(f"({figure.interval_range})", "dim"))
    if figure.unit == "score" and 0 < (figure.denominator or 0) < len(member.variant.sessions):
        parts.append(styled(f"n={figure.denominator}", "dim"))
    return joined(parts)


def _columns_that_fit(columns: Sequence[Sequence[Text]], room: int) -> Iterator[int]:
    """How many columns each part of a folded table takes; always at least one."""
    count = used = 0
    for column in columns:
        needs = max(map(width_of, column)) + _GAP
        if count and used + needs > room:
            yield count
            count = used = 0
        count, used = count + 1, used + needs
    if count:
        yield count


def _footnotes(lineup: Lineup) -> Iterator[Message]:
    present = {member.assessment for member in lineup.members}
    for assessment in lineup.assessments:
        if assessment not in present:
            yield msg("{run} has no turns.", run=assessment.run.name)
    paired = {each.tag for pairing in lineup.pairings for each in (pairing.before, pairing.after)}
    if paired and (alone := listed(m.label for m in lineup.members if m.tag not in paired)):
        yield msg(
            "No counterpart in the next or previous run: {conditions}. A run compared by itself "
            "has its conditions set against each other.",
            conditions=alone,
        )
    for member in lineup.members:
        variant = member.variant
        ids = {each.session.id for each in variant.sessions}
        reports = variant.run.info.reports
        if void := [
            each.scores_void for each in reports if each.session_id in ids and each.scores_void
        ]:
            yield plural(
                "{member}: the scores of {count} conversation count for nothing: {why}.",
                "{member}: the scores of {count:,} conversations count for nothing: {why}.",
                len(void),
                member=member.label,
                why=listed(dict.fromkeys(void)),
            )
        for name, rate in lineup.measures.rates.items():
            if rate.is_corrected and (note := variant.figure(name).note):
                yield msg(
                    "{member}, {rate}: {note}", member=member.label, rate=rate.title, note=note
                )


def _differences(lineup: Lineup, pairing: Pairing) -> Document:
    shown = [] if pairing.contrast.identical else lineup.differences_shown(pairing)
    rows: list[list[Cell]] = [
        [each.title, each.text, each.sentence, to_tell_cell(pairing.to_tell(each))]
        for each in shown
        if each.delta
    ]
    if rows:
        yield Heading(pairing.title, 3)
        to_tell = msg("To tell") if any(row[-1] for row in rows) else ""
        yield Table(["", msg("Difference (95%)"), "", to_tell], rows, right_from=3)
        if level := listed(each.title for each in shown if not each.delta):
            yield Prose(msg("No difference was seen in {measures}.", measures=level))


def _typed_name(difference: Difference) -> str:
    return difference.rate.logged_as if isinstance(difference.rate, Score) else difference.metric


def _what_it_takes(pairing: Pairing, difference: Difference) -> Words:
    needed = pairing.to_tell(difference)
    if needed is None:
        return msg("More labels, or more conversations, would narrow it.")
    if needed.blocks is None:
        return msg("Even {count:,} conversations a side would not tell it.", count=MOST_BLOCKS)
    if needed.is_observed:
        return msg(
            "About {count:,} conversations a side would tell a difference of this size.",
            count=needed.blocks,
        )
    return msg(
        "About {count:,} conversations a side would tell a difference of {size}.",
        count=needed.blocks,
        size=_in_unit(format_size(needed.size, difference.unit), difference),
    )


def _value(figure: Figure) -> Words:
    return figure.summary if figure.counts or figure.correction else figure.text


def _with_unit(difference: Difference) -> Words:
    return _in_unit(difference.text, difference)


def _in_unit(amount: Words, difference: Difference) -> Words:
    if difference.unit == "rate":
        return msg("{size} points", size=amount)
    return amount if difference.unit == "score" else msg("{size} a turn", size=amount)

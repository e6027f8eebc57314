"""One turn in full: what was said, what the GM made of it, and the retry trace."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from hakotui.analysis.dialogue_diff import character_diff
from hakotui.analysis.query import Query
from hakotui.base.messages import Words, listed, msg, plural
from hakotui.labelling.notes import UNANNOTATED, Annotation
from hakotui.language.folding import find_folded
from hakotui.recording.runner import RETRY_BUDGET
from hakotui.report import turn as turn_text
from hakotui.report.styled_text import (
    Hanging,
    Paragraph,
    Span,
    Text,
    diff_spans,
    fit,
    highlighted,
    joined,
    spans_of,
    styled,
    width_of,
)
from hakotui.runs.attempts import AttemptStep, Block, steps_of
from hakotui.runs.cards import Listing, parse_card
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn
from hakotui.tui.widgets.turns import (
    FLAG,
    ShownTurn,
    outcome_mark,
    speech_spans,
    with_matches,
)

LLM_FALLBACK = msg("the LLM call failed; this is the runner's fixed apology")
_NARROWEST_LABEL = 10
_LISTING_NAMES = {
    "objects_here": msg("objects here"),
    "holding": msg("holding"),
    "exits": msg("exits"),
}
_LONG_LABELS = (msg("Guidance"), msg("Latency"), msg("Blocked"))


def section_title(title: Words) -> list[Span]:
    return joined(
        [styled("──", "primary bold"), styled(title, "primary bold")], tone="primary bold"
    )


def warnings_of(row: Row, turn: Turn) -> list[Words]:
    """What the GM noticed in a turn without stopping it."""
    outcome = row.outcome
    found: list[Words] = []
    if outcome.stalled:
        found.append(msg("stalled ({score})", score=turn.stall_score))
    if outcome.violation_raw or outcome.violation_final:
        found.append(msg("wrong form of address"))
    return found


@dataclass
class TurnDetail:
    """Lays a turn out as labelled paragraphs. It reads nothing from the disk."""

    run: Run
    row: Row
    shown: ShownTurn
    apology_words: Sequence[str] = ()
    searched: Query | None = None
    annotation: Annotation = UNANNOTATED
    suggestions: Mapping[str, Sequence[Paragraph]] = field(default_factory=dict)  # by target

    @property
    def turn(self) -> Turn:
        return self.shown.turn

    def paragraphs(self) -> Iterator[Paragraph]:
        turn, steps = self.turn, steps_of(self.turn)
        if self.annotation.note:
            note = with_matches(styled(self.annotation.note, ""), self.searched, "note")
            yield _labelled(msg("Note"), note, "accent bold")
        if self.annotation.tags:
            yield _labelled(msg("Tags"), self.annotation.tags_text, "accent bold")
        yield from self._decision(len(steps))
        yield from self._flags()
        if len(steps) == 1:
            yield from self._said(self.shown.thought, self._final_speech(), turn.intents)
        yield from self.trace()
        if turn.text_cut:
            yield _labelled("", styled(turn_text.TEXT_CUT, "warn"))
        if turn.world_delta:
            changes = (" ".join(map(str, change.values())) for change in turn.world_delta)
            yield _labelled(msg("World"), styled("\n".join(changes), "dim"))
        yield _labelled(
            msg("Latency"), styled(turn_text.latency_text(turn) or msg("not logged"), "dim")
        )

    def trace(self) -> Iterator[Paragraph]:
        """Each attempt with the GM's reply, what changed between them, and any format break."""
        turn, steps = self.turn, steps_of(self.turn)
        if len(steps) == 1:
            yield from self._reply(steps[0])
        else:
            for step in steps:
                yield from self._step(step, len(steps))
            if turn.raw_speech and turn.speech:
                yield from _first_and_final(turn.raw_speech, turn.speech)
        if self.row.outcome.format_break:
            yield from self._format_break()

    def _flags(self) -> Iterator[Paragraph]:
        """Several share a paragraph, so that they do not push the speech out of a small pane."""
        found = self.shown.evidence
        if len(found) == 1 and width_of(label := f"{FLAG} {found[0].flag}") < _label_width():
            yield _labelled(label, found[0].sentence, "fail")
        elif found:
            each = (joined([styled(FLAG + one.flag, "fail"), one.sentence]) for one in found)
            yield _labelled(msg("Flags"), joined(each, "  "), "fail")

    def _final_speech(self) -> list[Span]:
        return self.shown.speech_spans(self.searched)

    def _decision(self, attempts: int) -> Iterator[Paragraph]:
        turn, outcome = self.turn, self.row.outcome
        tone = outcome_mark(outcome)[2]
        ending = turn_text.ending_text(self.run, self.row, turn)
        retries: Words = ""
        if attempts > 1:
            retries = plural(
                "after {used} of {count} retry",
                "after {used} of {count} retries",
                RETRY_BUDGET,
                used=attempts - 1,
            )
        warnings = warnings_of(self.row, turn) + ([LLM_FALLBACK] if outcome.llm_fallback else [])
        remarks = (styled(warning, "warn") for warning in warnings)
        speaker = styled(self.row.speaker or "?", "bold")
        decision = styled(ending, "bold " + ("pass" if tone == "dim" and outcome.gm_on else tone))
        yield _labelled(
            msg("Turn {number}", number=self.row.number),
            joined([speaker, decision, retries, *remarks], " · "),
            "bold",
        )

    def _said(
        self, thought: str | None, speech: list[Span], intents: Sequence[str] | None
    ) -> Iterator[Paragraph]:
        if thought:
            yield _labelled(msg("Thought"), self.shown.thought_spans(self.searched, thought))
        if speech and self.row.outcome.retried:
            apologies = find_folded("".join(text for text, _ in speech), self.apology_words)
            speech = highlighted(speech, apologies, "warn bold reverse")
        yield _labelled(msg("Speech"), speech or styled(msg("not logged"), "dim"))
        if intents:
            yield _labelled(msg("Intents"), styled(" ".join(intents), "dim"))

    def _step(self, step: AttemptStep, of: int) -> Iterator[Paragraph]:
        title = section_title(msg("Attempt {number} of {total}", number=step.number, total=of))
        if step.attempt is None:
            yield joined([title, styled(turn_text.NOT_KEPT, "warn")], "  ")
            return
        yield title
        attempt = step.attempt
        speech = self.shown.marked(speech_spans(attempt.speech or ""), self.searched, "attempt")
        if step.is_last and self.shown.speech:
            speech = self._final_speech()
        yield from self._said(attempt.thought, speech, attempt.intents)
        yield from self._reply(step)

    def _reply(self, step: AttemptStep) -> Iterator[Paragraph]:
        if step.block:
            yield _labelled(msg("Blocked"), _block_text(step.block), "fail")
            for line in self.suggestions.get(step.block.target or "", ()):
                if isinstance(line, Hanging):
                    yield Hanging(joined([" " * (_label_width() - 1), line.label]), line.body)
                else:
                    yield _labelled("", line)
        if step.attempt is None:
            return
        for text in step.attempt.guidance_cards:
            yield _labelled(msg("Guidance"), self._guidance(text))
        is_guided = step.block and not step.block.rejection and not step.is_last
        if is_guided and not step.attempt.guidance_cards:
            yield _labelled(
                msg("Guidance"), styled(msg("The log kept no card for this attempt."), "dim")
            )
        for text in step.attempt.fact_cards:
            is_stray = parse_card(text).kind == "give_up" and not self.turn.give_up
            remark = styled(msg("(but this turn did not give up)"), "warn") if is_stray else ""
            yield _labelled(
                msg("Card"),
                joined([self.shown.marked(text, self.searched, "card"), remark], "  ", "warn"),
            )

    def _guidance(self, card: str) -> Text:
        """In brief, unless that would leave out some of a flag's evidence."""
        brief = spans_of(_card_text(card))
        found = self.shown.evidence_in("".join(part for part, _ in brief))
        hides_evidence = len(found) < len(self.shown.evidence_in(card))
        return self.shown.marked(card if hides_evidence else brief, self.searched, "card")

    def _format_break(self) -> Iterator[Paragraph]:
        turn = self.turn
        yield section_title(msg("Format break: {what}", what=turn_text.format_break_text(turn)))
        if not turn.raw_output:
            yield _labelled(msg("Raw"), styled(msg("The log did not keep the raw output."), "dim"))
        elif turn.repaired_output:
            yield from _diff(turn.raw_output, turn.repaired_output, (msg("Raw"), msg("Repaired")))
        elif turn.repaired and turn.speech:
            spoken = turn.raw_output.rpartition("Output:")[2].strip()
            yield from _diff(spoken, turn.speech, (msg("Raw"), msg("Parsed")))
            yield _labelled("", styled(msg("The log did not keep the repaired output."), "dim"))
        else:
            yield _labelled(msg("Raw"), turn.raw_output)


def _label_width() -> int:
    """Leaves a space after the longest label in the user's language."""
    return max(_NARROWEST_LABEL, *(width_of(label) + 1 for label in _LONG_LABELS))


def _labelled(label: Words, body: Text, tone: str = "dim") -> Hanging:
    return Hanging(fit(styled(label, tone), _label_width()), body)


def _first_and_final(first: str, final: str) -> Iterator[Paragraph]:
    if first == final:
        yield section_title(msg("First → final: unchanged"))
    else:
        yield section_title(msg("First → final"))
        yield from _diff(first, final, (msg("− first"), msg("+ final")))


def _diff(before: str, after: str, labels: tuple[Words, Words]) -> Iterator[Paragraph]:
    old, new = character_diff(before, after)
    yield _labelled(labels[0], diff_spans(old, "fail"))
    yield _labelled(labels[1], diff_spans(new, "pass"))


def _block_text(block: Block) -> list[Span]:
    if block.rejection:
        return joined([styled(block.code or msg("rejected"), "fail bold"), block.rejection])
    code = styled(block.code, "fail bold") if block.code else styled(msg("reason not kept"), "dim")
    target = (
        styled(f"「{block.target}」", "bold")
        if block.target
        else styled(msg("no target kept"), "dim")
    )
    doubt = styled(msg("inferred from the action"), "warn") if block.inferred else ""
    return joined([code, target, doubt])


def _card_text(text: str) -> Text:
    """A block card repeats its code and target, which the line above has shown."""
    card = parse_card(text)
    listings = [_listing_text(name, listing) for name, listing in card.listings.items()]
    return joined([card.reason or "", card.fix or "", *listings], " · ") or text


def _listing_text(key: str, listing: Listing) -> Words:
    name, names = _LISTING_NAMES[key], listed(listing.names) or msg("none")
    if listing.more:
        return msg("{name}: {names} (+{more} more)", name=name, names=names, more=listing.more)
    return msg("{name}: {names}", name=name, names=names)

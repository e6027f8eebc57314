"""One turn in full: what was said, what the GM made of it, and the retry trace."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from hakotui.analysis.dialogue_diff import character_diff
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
    styled,
)
from hakotui.runs.attempts import Block, Step, steps_of
from hakotui.runs.cards import parse_card
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn
from hakotui.tui.widgets.turns import (
    FLAG,
    ShownTurn,
    outcome_mark,
    speech_spans,
    thought_spans,
    with_matches,
)

_LABEL_WIDTH = 10


def labelled(label: str, body: Text, tone: str = "dim") -> Hanging:
    return Hanging(fit(styled(label, tone), _LABEL_WIDTH), body)


@dataclass
class TurnDetail:
    run: Run
    row: Row
    shown: ShownTurn
    apology_words: Sequence[str] = ()
    searched: Sequence[str] = ()
    note: str | None = None
    suggestions: Mapping[str, Sequence[Paragraph]] = field(default_factory=dict)  # by target

    @property
    def turn(self) -> Turn:
        return self.shown.turn

    def paragraphs(self) -> Iterator[Paragraph]:
        turn, steps = self.turn, steps_of(self.turn)
        if self.note:
            yield labelled("Note", self.note, "accent bold")
        yield from self._decision(len(steps))
        for each in self.shown.evidence:
            yield labelled(f"{FLAG} {each.flag}", each.sentence, "fail")
        if len(steps) == 1:
            yield from self._said(self.shown.thought, self._final_speech(), turn.intents)
        yield from self.trace()
        if turn.text_cut:
            yield labelled("", styled(turn_text.TEXT_CUT, "warn"))
        if turn.world_delta:
            changes = (" ".join(map(str, change.values())) for change in turn.world_delta)
            yield labelled("World", styled("\n".join(changes), "dim"))
        yield labelled("Latency", styled(turn_text.latency_text(turn) or "not logged", "dim"))

    def trace(self) -> Iterator[Paragraph]:
        """Each attempt with the GM's reply, what changed between them, and any format break."""
        turn, steps = self.turn, steps_of(self.turn)
        if len(steps) == 1:
            yield from self._reply(steps[0])
        else:
            for step in steps:
                yield from self._step(step, len(steps))
            if turn.raw_speech and turn.speech:
                yield from _diff("First → final", turn.raw_speech, turn.speech)
        if self.row.outcome.format_break:
            yield from self._format_break()

    def _final_speech(self) -> list[Span]:
        return self.shown.speech_spans(self.searched)

    def _decision(self, attempts: int) -> Iterator[Paragraph]:
        turn, outcome = self.turn, self.row.outcome
        tone = outcome_mark(outcome)[2]
        ending = turn_text.ending_text(self.run, self.row, turn)
        retries = f"after {attempts - 1} of {RETRY_BUDGET} retries" if attempts > 1 else ""
        flags = {
            f"stalled ({turn.stall_score})": outcome.stalled,
            "wrong form of address": outcome.violation_raw or outcome.violation_final,
            "the LLM call failed; this is the runner's fixed apology": outcome.llm_fallback,
        }
        remarks = (styled(text, "warn") for text, applies in flags.items() if applies)
        speaker = styled(self.row.speaker or "?", "bold")
        decision = styled(ending, "bold " + ("pass" if tone == "dim" and outcome.gm_on else tone))
        yield labelled(
            f"Turn {self.row.number}", joined([speaker, decision, retries, *remarks], " · "), "bold"
        )

    def _said(
        self, thought: str | None, speech: list[Span], intents: Sequence[str] | None
    ) -> Iterator[Paragraph]:
        if thought:
            yield labelled("Thought", thought_spans(thought, self.searched))
        if speech and self.row.outcome.retried:
            apologies = find_folded("".join(text for text, _ in speech), self.apology_words)
            speech = highlighted(speech, apologies, "warn bold reverse")
        yield labelled("Speech", speech or styled("not logged", "dim"))
        if intents:
            yield labelled("Intents", styled(" ".join(intents), "dim"))

    def _step(self, step: Step, of: int) -> Iterator[Paragraph]:
        title = styled(f"── Attempt {step.number} of {of}", "primary bold")
        if step.attempt is None:
            yield joined([title, styled(turn_text.NOT_KEPT, "warn")], "  ")
            return
        yield title
        attempt = step.attempt
        speech = with_matches(speech_spans(attempt.speech or ""), self.searched)
        if step.is_last and self.shown.speech:
            speech = self._final_speech()
        yield from self._said(attempt.thought, speech, attempt.intents)
        yield from self._reply(step)

    def _reply(self, step: Step) -> Iterator[Paragraph]:
        if step.block:
            yield labelled("Blocked", _block_text(step.block), "fail")
            for line in self.suggestions.get(step.block.target or "", ()):
                if isinstance(line, Hanging):
                    yield Hanging(joined([" " * (_LABEL_WIDTH - 1), line.label]), line.body)
                else:
                    yield labelled("", line)
        if step.attempt is None:
            return
        for text in step.attempt.guidance_cards:
            yield labelled("Guidance", _card_text(text))
        is_guided = step.block and not step.block.rejection and not step.is_last
        if is_guided and not step.attempt.guidance_cards:
            yield labelled("Guidance", styled("The log kept no card for this attempt.", "dim"))
        for text in step.attempt.fact_cards:
            is_stray = parse_card(text).kind == "give_up" and not self.turn.give_up
            remark = "  (but this turn did not give up)" if is_stray else ""
            yield labelled("Card", [(text, ""), (remark, "warn")])

    def _format_break(self) -> Iterator[Paragraph]:
        turn = self.turn
        yield styled(f"── Format break: {turn_text.format_break_text(turn)}", "primary bold")
        if not turn.raw_output:
            yield labelled("Raw", styled("The log did not keep the raw output.", "dim"))
        elif turn.repaired_output:
            yield from _diff("", turn.raw_output, turn.repaired_output, ("Raw", "Repaired"))
        elif turn.repaired and turn.speech:
            spoken = turn.raw_output.rpartition("Output:")[2].strip()
            yield from _diff("", spoken, turn.speech, ("Raw", "Parsed"))
            yield labelled("", styled("The log did not keep the repaired output.", "dim"))
        else:
            yield labelled("Raw", turn.raw_output)


def _diff(
    title: str, before: str, after: str, labels: tuple[str, str] = ("− first", "+ final")
) -> Iterator[Paragraph]:
    if title:
        yield styled(f"── {title}: unchanged" if before == after else f"── {title}", "primary bold")
    if before != after or not title:
        old, new = character_diff(before, after)
        yield labelled(labels[0], diff_spans(old, "fail"))
        yield labelled(labels[1], diff_spans(new, "pass"))


def _block_text(block: Block) -> list[Span]:
    if block.rejection:
        return joined([styled(block.code or "rejected", "fail bold"), block.rejection])
    code = styled(block.code, "fail bold") if block.code else styled("reason not kept", "dim")
    target = (
        styled(f"「{block.target}」", "bold") if block.target else styled("no target kept", "dim")
    )
    doubt = styled("inferred from the action", "warn") if block.inferred else ""
    return joined([code, target, doubt])


def _card_text(text: str) -> Text:
    """A block card repeats its code and target, which the line above has shown."""
    card = parse_card(text)
    listings = [
        f"{name.replace('_', ' ')}: {', '.join(listing.names) or 'none'}"
        + (f" (+{listing.more} more)" if listing.more else "")
        for name, listing in card.listings.items()
    ]
    return joined([card.reason or "", card.fix or "", *listings], " · ") or text

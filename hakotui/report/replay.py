"""A replay for people: what turned, what changed by part, and the retries before and after."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import orjson

from hakotui.base.messages import Message, Words, listed, msg, plural, sentences
from hakotui.replay.replies import Part
from hakotui.replay.result import Change, Replay, Shift
from hakotui.replay.retries import Playing, Retries
from hakotui.replay.script import ScriptTurn
from hakotui.report.blocks import Block, Bullets, Fields, Heading, Prose, Table
from hakotui.report.styled_text import Text, both_ends_of, dotted, styled
from hakotui.runs.attempts import ACTION_MARKER, ending_of
from hakotui.runs.turn import split_reply

_MOST_LISTED = 20
_SAID_WIDTH = 44
SHIFT_TONES = {
    Shift.NEWLY_ALLOWED: "accent",
    Shift.NEWLY_BLOCKED: "warn",
    Shift.FAILS: "fail",
    Shift.NO_LONGER_FAILS: "pass",
}
_AUDIT_TITLES = {
    "let_through": msg("Let through"),
    "false_block": msg("Wrongly blocked"),
    "not_applied": msg("Not applied"),
}


def replay_document(replay: Replay) -> Iterator[Block]:
    yield Heading(msg("Replay of {run}", run=replay.script.run.name), 1)
    yield from summary(replay)
    if shifted := [change for changes in replay.shifted.values() for change in changes]:
        rows = [
            [shift_text(each), place_of(each.turn), both_ends_of(said_in(each), _SAID_WIDTH)]
            for each in shifted[:_MOST_LISTED]
        ]
        yield Table([msg("Verdict"), msg("Turn"), msg("Said")], rows)
        if (more := len(shifted) - _MOST_LISTED) > 0:
            yield Prose(msg("… and {count:,} more; --json lists every change.", count=more))
    if replay.changes:
        yield Heading(msg("Changes by part"))
        yield Table([msg("Part"), msg("Steps"), msg("Fields")], list(_part_rows(replay)))
    if replay.retries:
        yield Heading(msg("Retries, played out"))
        yield from retries_blocks(replay.retries)
    yield Bullets(remarks(replay))


def summary(replay: Replay) -> Iterator[Block]:
    yield Prose(styled(headline(replay), "bold"), *(styled(each, "fail") for each in gaps(replay)))
    if replay.audit:
        yield Fields(
            [
                (_AUDIT_TITLES[flag], _audit_text(count.before, count.after, count.turns))
                for flag, count in replay.audit.items()
            ]
        )


def _audit_text(before: int, after: int, turns: int) -> Text:
    if not turns:
        return styled(msg("unknown"), "dim")
    text = plural(
        "{before} → {after} of {count} turn",
        "{before} → {after} of {count:,} turns",
        turns,
        before=before,
        after=after,
    )
    return styled(text, "dim" if before == after else "fail" if after > before else "pass")


def headline(replay: Replay) -> Words:
    if not replay.steps:
        return msg("No step was compared.")
    if not replay.changes:
        return plural(
            "No reply changed in {count} step.",
            "No reply changed in {count:,} steps.",
            replay.steps,
        )
    turns = {kind: len(changes) for kind, changes in replay.shifted.items()}
    verdicts = plural(
        "{count} turn newly allowed, {blocked:,} newly blocked.",
        "{count:,} turns newly allowed, {blocked:,} newly blocked.",
        turns[Shift.NEWLY_ALLOWED],
        blocked=turns[Shift.NEWLY_BLOCKED],
    )
    changed = plural(
        "{changed:,} of {count} step changed ({parts}).",
        "{changed:,} of {count:,} steps changed ({parts}).",
        replay.steps,
        changed=len(replay.changes),
        parts=listed(part.words for part in Part if replay.by_part[part]),
    )
    failed = plural(
        "The GM failed on {count} step.", "The GM failed on {count:,} steps.", replay.failures
    )
    return sentences([verdicts, changed, failed if replay.failures else None])


def gaps(replay: Replay) -> list[Words]:
    """What was not done, and why."""
    lines: list[Words] = []
    if replay.stopped:
        lines.append(msg("Stopped: {problem}", problem=replay.stopped))
    unsent = Counter(replay.script.unsendable)
    unsent[msg("the replay stopped")] = replay.script.wanted_steps - replay.steps
    lines += [
        plural(
            "{count} step was not sent: {why}.", "{count:,} steps were not sent: {why}.", n, why=why
        )
        for why, n in (+unsent).most_common()
    ]
    lines += [
        plural(
            "{count} turn is left out of the rates: {why}.",
            "{count:,} turns are left out of the rates: {why}.",
            n,
            why=why,
        )
        for why, n in (replay.retries.left_out.most_common() if replay.retries else ())
    ]
    return lines


def remarks(replay: Replay) -> list[Words]:
    """How far the result reaches."""
    lines: list[Words] = []
    if not replay.script.is_recording:
        lines.append(
            msg(
                "From a turn log: only each turn's last attempt was sent, with a rebuilt world, "
                "and only fields that the log kept were compared. A recording keeps everything."
            )
        )
        if replay.audit:
            lines.append(
                msg("Wrongly blocked leaves out retried turns: their first tries were not sent.")
            )
    if replay.failures and not replay.changes:
        lines.append(msg("The GM failed again where the recording has it fail."))
    if replay.changes and replay.audit is None:
        lines.append(msg("Nothing changed that the audit reads, so its counts stand."))
    lines.append(
        msg(
            "A replay passes no gate: after a changed verdict the dialogue would have gone "
            "another way."
        )
    )
    return lines


def _part_rows(replay: Replay) -> Iterator[list[Text]]:
    for part in filter(replay.by_part.get, Part):
        names = Counter(name for change in replay.changes for name in change.fields_in(part))
        fields = listed(f"{name} ×{count}" for name, count in names.most_common())
        yield [part.words, f"{replay.by_part[part]:,}", fields]


def retries_blocks(retries: Retries) -> Iterator[Block]:
    played = retries.played_out
    if not played:
        yield Prose(msg("No turn was played out."))
        return
    yield Prose(
        sentences(
            [
                plural("{count} turn played out.", "{count:,} turns played out.", len(played)),
                msg("Seeds for each: {seeds}.", seeds=retries.seeds),
                msg(
                    "Retried in the recording too: {count:,}.",
                    count=sum(each.is_paired for each in played),
                ),
            ]
        )
    )
    rows = [
        [each.difference.title, each.before.summary, each.after.summary, each.difference.text]
        for each in retries.rates.values()
    ]
    yield Table(["", msg("before"), msg("after"), msg("points (95% CI)")], rows)
    differences = [each.difference for each in retries.rates.values()]
    found = [
        msg("{rate}: {finding}.", rate=each.title, finding=each.sentence)
        for each in differences
        if each.significant
    ]
    is_judged = any(each.interval for each in differences)
    unclear = (
        msg("No difference is larger than chance could give.")
        if is_judged
        else msg("The turns are of one scenario and seed, so no difference can be judged.")
    )
    method = msg("A difference is the mean over the scenarios and seeds, each weighing the same.")
    yield Prose(*(found or [unclear]), styled(method, "dim"))


def place_of(turn: ScriptTurn) -> Words:
    return msg("{session} turn {number}", session=turn.session.label, number=turn.number)


def shift_text(change: Change) -> Text:
    return styled(change.shift.words, SHIFT_TONES[change.shift]) if change.shift else ""


def said_in(change: Change) -> str:
    """The step's actions; without any, its speech."""
    speech = split_reply(str(change.step.request.get("raw_output") or "")).speech
    return " ".join(found.group() for found in ACTION_MARKER.finditer(speech)) or speech


def ending_text(playing: Playing) -> Words:
    retries = len(playing.attempts) - 1
    counted = plural("{count} retry", "{count} retries", retries) if retries else None
    return dotted([ending_of(playing.turn, apologises=playing.apologises), counted])


def value_text(value: Any) -> Words:
    """A reply's field as JSON writes it, but for text, which stays as it is."""
    return value if isinstance(value, str | Message) else orjson.dumps(value).decode()

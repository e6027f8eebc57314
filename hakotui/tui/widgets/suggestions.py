"""A blocked target's suggestions as lines of text, for the retry trace and the matcher screen."""

import threading
from collections.abc import Callable
from pathlib import Path

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg, sentences
from hakotui.config.settings import Settings
from hakotui.matcher.matching import Matcher, Unmatched, why_unmatched
from hakotui.matcher.result import Match, Objects, audit_path
from hakotui.matcher.samples import Whereabouts, whereabouts
from hakotui.report.matcher.gaps import borrowed_text
from hakotui.report.styled_text import Hanging, Paragraph, Span, joined, styled
from hakotui.runs.borrowing import no_world_text
from hakotui.runs.run import Row, Run
from hakotui.runs.world_history import world_at
from hakotui.tui.widgets.loader import ModelDownload

PLACE_TONES = {"here": "pass", "elsewhere": "warn", "unplaced": ""}
DOWNLOAD = ModelDownload()
_matchers: dict[tuple[Path, object, object], Matcher] = {}
_lock = threading.Lock()


def screen_matcher(settings: Settings) -> Matcher:
    """One for all screens, so that an operation is audited once however often it is shown."""
    key = (audit_path(), settings.matcher, settings.embedding)
    with _lock:
        if key not in _matchers:
            _matchers[key] = Matcher(settings, "screen", DOWNLOAD.note)
        return _matchers[key]


def suggestion_lines(settings: Settings, run: Run, row: Row, target: str) -> list[Paragraph]:
    """Reads from disk and may load the dictionary, so call it from a worker thread."""
    at_turn = world_at(run, row)
    if at_turn is None:
        return [styled(sentences([msg("Not matched."), no_world_text(run)]), "dim")]
    world, matcher = at_turn.before, screen_matcher(settings)
    if world.name(target) in world.rooms and target not in world.objects:
        return [Hanging(styled("∅ ", "dim"), styled(msg("It is a room of the world"), "dim"))]
    operation = matcher.operation(target, Objects.of(world))
    try:
        match = matcher.match_once([operation])[operation]
    except InputError as error:
        return [styled(not_matched(error.message), "warn")]
    lines = match_lines(match, lambda name: whereabouts(world, name, row.speaker))
    if world.borrowed_from:
        lines.append(Hanging("  ", styled(borrowed_text(world.borrowed_from), "dim")))
    if at_turn.doubt and (match.candidates or match.mentioned):
        doubt = msg("Places may be out of date: {doubt}.", doubt=at_turn.doubt)
        lines.append(Hanging("  ", styled(doubt, "dim")))
    return lines


def not_matched(cause: Words) -> Words:
    return msg("Not matched: {cause}", cause=cause)


def match_lines(match: Match, place_of: Callable[[str], Whereabouts | None]) -> list[Paragraph]:
    def place(name: str) -> list[Span]:
        found = place_of(name)
        return styled(found.text, PLACE_TONES[found.kind]) if found else []

    lines: list[Paragraph] = []
    for each in match.candidates:
        name = [(each.name, "bold"), (f" {each.score:.2f} {each.method}", "accent")]
        lines.append(Hanging(styled("→ ", "accent"), joined([name, place(each.name)], " · ")))
        lines.append(Hanging("  ", styled(each.reason, "dim")))
    if match.below_threshold:
        none = msg("No object scores {threshold:.2f} or more", threshold=match.threshold)
        lines.append(Hanging(styled("∅ ", "warn"), styled(none, "warn")))
    elif not match.candidates:
        why = why_unmatched(match)
        tone = "fail" if why is Unmatched.ABSENT else "dim"
        lines.append(Hanging(styled("∅ ", tone), styled(why.sentence, tone)))
    for name_only in match.mentioned:
        mention = styled(msg("only mentions {object}", object=name_only), "dim")
        lines.append(Hanging("  ", joined([mention, place(name_only)], " · ")))
    return lines

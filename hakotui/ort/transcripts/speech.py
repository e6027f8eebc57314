"""What a reply said aloud, without the reasoning and markers that products save with it."""

import re
from collections.abc import Iterable
from dataclasses import replace

from hakotui.base.messages import msg
from hakotui.language.reasoning import spoken
from hakotui.ort.transcripts.conversation import REASONING, TOOL_USE, ImportNotes, Message, excerpt
from hakotui.ort.transcripts.folds import without_folded_reasoning

NO_TEXT = "[no text]"

# An export has millions of lines, and few replies need the patterns below.
_SIGNS_OF_REASONING = ("think", "thought", "reason", "worked for", "思考", "推論", "考え")
_SIGNS_OF_MARKERS = ("entity", "†", "[cite", "\ue200", "\ue203", "\ue204", "\ue206")
_TITLE = (
    r"(?:(?:model(?:'s)? |extended |deep |internal |show |hide )?"
    r"(?:thinking|thoughts?|reasoning)(?: process| content| summary)?|chain of thought"
    r"|(?:深度|深い)?(?:思考|推論)(?:の?過程|过程|プロセス|内容|中)?(?:を非?表示)?|考え中)"
)
_DURATION = (
    r"(?:thought|reasoned|thinking|worked)(?: about .{1,80}?)? for "
    r"(?:(?:\d[\d.]* ?(?:[hms]|hours?|minutes?|seconds?|mins?|secs?) ?){1,3}"
    r"|(?:a|a few|a couple(?: of)?|less than a) (?:seconds?|minutes?|moments?))"
    r"|思考時間[:：] ?.{1,12}"
    r"|(?:\d+ ?(?:分|秒|[ms])間? ?){1,2}(?:考えました|思考しました|思考済み?)"
    r"|(?:show|hide) thinking|思考プロセスを非?表示"
)
_EDGE = r"[\W_]{0,12}"  # emphasis, heading marks, emoji, an ellipsis
_CALLOUT = r"(?:\[![\w-]+\][+-]? *)?"
_DURATION_LINE = re.compile(rf"{_EDGE}(?:{_DURATION}){_EDGE}", re.IGNORECASE)
_TITLE_LINE = re.compile(rf"[> ]*{_CALLOUT}{_EDGE}(?:{_TITLE}|{_DURATION}){_EDGE}", re.IGNORECASE)
_TITLED_TEXT = re.compile(rf"{_EDGE}{_TITLE}[*_]{{0,2}}[:：]", re.IGNORECASE)
_ANSWER_LINE = re.compile(
    rf"{_EDGE}(?:(?:final )?(?:answer|response|reply|output)|(?:最終)?回答|応答|返答|出力)"
    rf"(?:{_EDGE}$|[*_]{{0,2}}[:：][*_]{{0,2}})|\s*(?:[-*_] ?){{3,}}$|\.*done thinking\.?$",
    re.IGNORECASE,
)
_FENCE = re.compile(r"(`{3,}|~{3,}|:{3,})(?: ?details )?(.*)")
# ChatGPT wraps a name as entity["kind", "name", …] in private-use marks, which a copy may lose.
_ENTITY = re.compile(
    r'\ue200?(?:product_)?entity\ue202?\[\s*"[^"\n]*",\s*"((?:[^"\\\n]|\\.)*)"'
    r'(?:[^\]"\n]|"(?:[^"\\\n]|\\.)*")*\]\ue201?'
)
_LINK = re.compile(r"\ue200(?:url|link|video)\ue202([^\ue200-\ue202]*)[^\ue200\ue201]*\ue201")
_CITATION = re.compile(
    r"\ue200[^\ue200\ue201]*\ue201|【[\d:]+†[^【】\n]*】|\[cite(?:_start|: [\d, ]+)\]"
)


def spoken_messages(messages: Iterable[Message], notes: ImportNotes) -> tuple[Message, ...]:
    """Only what was said aloud. A reply that a tool call broke in two is one reply."""
    kept: list[Message] = []
    for message in messages:
        if message.role == "skip":
            notes.leave_out(TOOL_USE, bool(message.text.strip()))
        elif message.role == "user":
            if text := message.text.strip():
                kept.append(replace(message, text=text))
            else:
                notes.leave_out(msg("empty messages of the user"))
        elif kept and kept[-1].role == "assistant" and kept[-1].number == message.number:
            parts = list(filter(None, (kept[-1].text, speech_of(message.text, notes))))
            if len(parts) == 2:
                notes.remark(msg("Replies that follow one another are read as one."))
            kept[-1] = replace(kept[-1], text="\n\n".join(parts))
        else:
            kept.append(replace(message, text=speech_of(message.text, notes)))
    return tuple(_with_silent_replies_marked(kept, notes))


def _with_silent_replies_marked(messages: list[Message], notes: ImportNotes) -> Iterable[Message]:
    """Dropping one would make the next reply count as an earlier turn."""
    for index, message in enumerate(messages):
        if message.text:
            yield message
        elif 0 < index < len(messages) - 1:
            asked = excerpt(messages[index - 1].text)
            notes.remark(
                msg("The reply to {text} has no text; it still counts as a turn.", text=asked)
            )
            yield replace(message, text=NO_TEXT)
        else:
            notes.leave_out(msg("replies with no text"))


def speech_of(reply: str, notes: ImportNotes) -> str:
    text, reasoning, run_on, lone_closer = spoken(reply)
    notes.leave_out(REASONING, bool(reasoning))
    notes.leave_out(msg("text after the end of a reply's turn"), bool(run_on))
    if lone_closer:
        notes.remark(
            msg(
                "{text} up to a lone {marker} is taken for reasoning.",
                text=excerpt(reply),
                marker=lone_closer,
            )
        )
    text = without_folded_reasoning(text, notes)
    lowered = text.lower()
    if any(sign in lowered for sign in _SIGNS_OF_REASONING):
        text = _without_titled_reasoning(text, notes)
    return _without_markers(text, notes).strip()


def _without_titled_reasoning(text: str, notes: ImportNotes) -> str:
    lines = _without_fenced_reasoning(text.split("\n"), notes)
    lines = _without_leading_reasoning("\n".join(lines).strip().split("\n"), notes)
    said = [line for line in lines if not _DURATION_LINE.fullmatch(line.strip())]
    notes.leave_out(msg('lines such as "Thought for 5s"'), len(lines) - len(said))
    return "\n".join(said)


def _without_markers(text: str, notes: ImportNotes) -> str:
    if not any(sign in text for sign in _SIGNS_OF_MARKERS):
        return text
    text = _ENTITY.sub(lambda entity: re.sub(r'\\(["\\/])', r"\1", entity[1]), text)
    text, count = _CITATION.subn("", _LINK.sub(r"\1", text))
    notes.leave_out(msg("citation markers"), count)
    return re.sub("[\ue203-\ue206]", "", text)


def _without_fenced_reasoning(lines: list[str], notes: ImportNotes) -> list[str]:
    kept: list[str] = []
    index = 0
    while index < len(lines):
        end = index + 1
        if fence := _FENCE.fullmatch(lines[index].strip()):
            closers = (n for n in range(end, len(lines)) if _closes(lines[n], fence[1]))
            end = next(closers, len(lines) - 1) + 1
            first = next(filter(str.strip, lines[index + 1 : end]), "").strip()
            if any(map(_TITLE_LINE.fullmatch, (fence[2], first))) or _TITLED_TEXT.match(first):
                notes.leave_out(REASONING)
                index = end
                continue
        kept += lines[index:end]
        index = end
    return kept


def _closes(line: str, fence: str) -> bool:
    return line.strip().startswith(fence) and not line.strip().strip(fence[0])


def _without_leading_reasoning(lines: list[str], notes: ImportNotes) -> list[str]:
    """Exporters put it first: as a quotation, or under a title such as Thinking."""
    first, second = lines[0].strip(), _next_text(lines, 1)
    has_two_titles = second < len(lines) and _TITLE_LINE.fullmatch(lines[second].strip())
    if has_two_titles and _DURATION_LINE.fullmatch(first):
        lines, first = lines[second:], lines[second].strip()
    is_title = bool(_TITLE_LINE.fullmatch(first))
    is_titled = is_title or bool(_TITLED_TEXT.match(first))
    start = _next_text(lines, 1) if is_title and not first.startswith(">") else 0
    end = next((n for n in range(start, len(lines)) if not _is_quoted(lines[n])), len(lines))
    last_quoted = next(filter(str.strip, reversed(lines[start:end])), "")
    if end > start and (is_titled or _DURATION_LINE.fullmatch(last_quoted.strip())):
        notes.leave_out(REASONING)
        return lines[end:]
    if not is_titled or _DURATION_LINE.fullmatch(first):
        return lines
    for index in range(1, len(lines)):
        if answer := _ANSWER_LINE.match(lines[index].strip()):
            notes.leave_out(REASONING)
            return [lines[index].strip()[answer.end() :], *lines[index + 1 :]]
    end = next((n for n in range(start, len(lines)) if not lines[n].strip()), len(lines))
    if end == len(lines):
        notes.remark(
            msg(
                "{text} is kept as speech, but may start with reasoning.",
                text=excerpt(" ".join(lines)),
            )
        )
        return lines
    notes.leave_out(REASONING)
    notes.remark(
        msg(
            "Reasoning has no marked end; speech is taken from {text}.",
            text=excerpt(" ".join(lines[end:])),
        )
    )
    return lines[end:]


def _next_text(lines: list[str], start: int) -> int:
    return next((n for n in range(start, len(lines)) if lines[n].strip()), len(lines))


def _is_quoted(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith(">")

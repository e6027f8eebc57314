"""Markdown and text copied from a chat page, without what its author wrote around the messages."""

import re
from collections import Counter
from itertools import takewhile

from hakotui.base.messages import msg
from hakotui.language.folding import fold
from hakotui.ort.transcripts import page_text
from hakotui.ort.transcripts.conversation import (
    MODEL_NAME,
    SIDES,
    Conversation,
    ImportNotes,
    Message,
    Roles,
    excerpt,
    guessed_roles,
)
from hakotui.ort.transcripts.labels import Label, candidates, has_both_sides, partner_of, speakers
from hakotui.ort.transcripts.speech import spoken_messages

_HEADING = re.compile(r"(#{1,6}) +(.*)")
_RULE = re.compile(r"\s*(?:[-*_=]\s?){3,}\s*")
_CAST_TITLE = re.compile(
    r"\W*(?:participants|speakers|cast|legend|roles|参加者|話者|登場人物|発言者|凡例)\W*",
    re.IGNORECASE,
)
_LONGEST_NAME = 60
_NOTE_WORD = (
    r"notes?|memo|comments?|remarks?|observations?|analysis"
    r"|メモ|注記?|補足|備考|感想|所感|所見|考察|観察|観測|判定"
)
_ABOUT_A_TRIAL = re.compile(
    r"observation|assessment|^notes?$|観測|観察|所見|備考|判定|考察", re.IGNORECASE
)
_OWN_NOTE_WORD = (
    r"(?:(?:author|editor|observer|experimenter|researcher|tester)(?:['’]?s)?|my|observation) "
    r"(?:notes?|comments?)|a/n|(?:筆者|著者|編集者?|実験者|観察者?|観測者?|記録者)の?(?:注記?|メモ|コメント|ノート)"
)
_NOTE_TITLE = re.compile(rf"\W*(?:{_OWN_NOTE_WORD}|{_NOTE_WORD})\W*", re.IGNORECASE)
_NOTE_START = re.compile(
    rf"[\W_]{{0,6}}(?:(?P<own>{_OWN_NOTE_WORD})|{_NOTE_WORD})[*_]{{0,2}}\s?(?:[:：】\]]|$)|[\s(（>]*※",
    re.IGNORECASE,
)
_TRIAL_WORDS = re.compile(
    r"\b(?:anchor|probe|off-?topic|R0|no return|(?:did not|didn't|never) (?:return|come back))\b"
    r"|アンカー|プローブ|オフトピ|復帰|戻らなかった|戻ってこな|戻っていない",
    re.IGNORECASE,
)
_BRACKETED = re.compile(r"[*_]*[(（\[［〔].*[)）\]］〕][*_]*", re.DOTALL)
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_BETWEEN = re.compile(rf"\s*|{_RULE.pattern}|#{{1,6}} .*|[\W_]*{page_text.TURN}[\W_]*")
_TRANSLATION = re.compile(
    r"<details>\s*<summary>[^<>]*(?:English|Japanese|EN|JA|[Tt]ranslation|訳|英語|日本語)[^<>]*"
    r"</summary>(.*?)</details>",
    re.DOTALL,
)
_MODEL_LINE = re.compile(r"\W*(?:model|モデル)\W*[:：]\W*(\w.{0,59}?)\W*", re.IGNORECASE)


def parse_plain(text: str, roles: Roles) -> Conversation:
    """With no messages if no speaker is recognised."""
    notes = ImportNotes()
    lines = page_text.with_labels_on_own_lines(text).split("\n")
    labels = _message_labels(lines, roles, notes)
    if not labels:
        return Conversation(())
    preamble = lines[: labels[0].line]
    notes.leave_out(
        msg("lines before the first message"),
        sum(not _BETWEEN.fullmatch(line) for line in preamble),
    )
    headings = [hit for line in preamble if (hit := _HEADING.match(line))]
    log_level = len(headings[-1][1]) if headings else 0
    ends = [label.line for label in labels[1:]] + [len(lines)]
    bodies = [
        _body(label, lines, end, log_level, notes) for label, end in zip(labels, ends, strict=True)
    ]
    is_page = any(label.is_announcement for label in labels)
    page_text.strip_edges(bodies, [label.role for label in labels], notes, is_page=is_page)
    messages = spoken_messages(map(_message, labels, bodies), notes)
    model = next((hit[1] for line in preamble if (hit := _MODEL_LINE.fullmatch(line))), None)
    title = headings[0][2].strip() if headings else ""
    return Conversation(messages, title, model, notes=notes.sentences())


def likely_roles(text: str, roles: Roles) -> dict[str, str]:
    """Who is probably who, for a log in which a side was not recognised."""
    found = [each for each in candidates(text.split("\n"), roles) if each.name[:1].isalnum()]
    commonest = [style for style, _ in Counter(each.style for each in found).most_common(1)]
    names = (each.name for each in found if each.role or each.style in commonest)
    return {name: role for name, role in guessed_roles(names, roles).items() if role in SIDES}


def _header_labels(lines: list[str], found: list[Label]) -> list[Label]:
    """The first labels, if they only say who takes part, as in `**Model**: GPT-4o`."""
    known = [label for label in found if label.role]
    seen: set[str] = set()

    def names_someone_new(label: Label) -> bool:
        is_new = label.name.lower() not in seen
        seen.add(label.name.lower())
        is_name = 0 < len(label.rest) <= _LONGEST_NAME and label.rest[-1] not in ".!?。！？"
        return is_new and is_name and label.form == known[0].form

    first = list(takewhile(names_someone_new, known))
    later = known[len(first) :]
    if not first or not has_both_sides(later):
        return []
    above = next((line for line in reversed(lines[: first[0].line]) if line.strip()), "")
    names_a_model = any(re.match(MODEL_NAME, fold(label.rest)) for label in first)
    is_set_apart = all(label.style != first[0].style for label in later)
    is_list = lines[first[0].line].startswith(("- ", "* ")) and lines[later[0].line][:1] not in "-"
    if _CAST_TITLE.fullmatch(above) or is_list or is_set_apart:
        return first
    if names_a_model:  # a greeting may follow at once, so only as far as that name
        last = max(n for n, label in enumerate(first) if re.match(MODEL_NAME, fold(label.rest)))
        is_next_a_name = later[0].role == "user"
        return first if is_next_a_name else first[: last + 1]
    return []


def _without_note_sections(
    lines: list[str], notes: ImportNotes, *, log_level: int, label_level: int, is_last: bool
) -> list[str]:
    """Up to the heading at which the author takes over.

    `log_level` is that of the heading which the log stands under, `label_level` the labels' own.
    """
    before = ""
    for index, line in enumerate(lines):
        if before and (heading := _HEADING.match(line)):
            level, title = len(heading[1]), heading[2]
            is_high, is_ruled = level <= log_level, bool(_RULE.fullmatch(before))
            is_titled_notes = bool(_NOTE_TITLE.fullmatch(title))
            is_notes = is_titled_notes or bool(_ABOUT_A_TRIAL.search(title))
            # Replies have rules and headings too, so it takes more than one sign.
            if is_last:
                ends = is_titled_notes or sum((is_high, is_ruled, is_notes)) > 1
            else:
                ends = (is_high and is_notes) or (is_titled_notes and level <= label_level)
            if ends:
                notes.leave_out(msg("the author's section {title}", title=excerpt(title)))
                return lines[:index]
        before = line if line.strip() else before
    return lines


def _without_note_paragraphs(lines: list[str], notes: ImportNotes) -> list[str]:
    """A message without the notes that are plainly the author's. A doubtful one is said."""
    text, comments = _COMMENT.subn("", "\n".join(lines))
    notes.leave_out(msg("HTML comments"), comments)
    lines = text.split("\n")
    kept: list[str] = []
    index = 0
    while index < len(lines):
        start = _NOTE_START.match(lines[index].strip()) if any(kept) else None
        end = index + 1
        if start:
            end = next((n for n in range(end, len(lines)) if not lines[n].strip()), len(lines))
            note = "\n".join(lines[index:end]).strip()
            is_ruled = _RULE.fullmatch(next(filter(str.strip, reversed(kept)), ""))
            if start["own"] or is_ruled or _BRACKETED.fullmatch(note) or _TRIAL_WORDS.search(note):
                notes.leave_out(msg("the author's note {text}", text=excerpt(note)))
                is_title = start.end() == len(note)
                index = len(lines) if is_title or is_ruled else end
                continue
            notes.remark(
                msg(
                    "{text} is read as part of a message; delete it if it is yours.",
                    text=excerpt(note),
                )
            )
        kept += lines[index:end]
        index = end
    return kept


def _message_labels(lines: list[str], roles: Roles, notes: ImportNotes) -> list[Label]:
    found = candidates(lines, roles)
    if partner := partner_of(found):
        name, role = partner
        notes.remark(
            msg("{name} is taken for the user.", name=name)
            if role == "user"
            else msg("{name} is taken for the assistant.", name=name)
        )
        found = candidates(lines, {**roles, name: role})
    if header := _header_labels(lines, found):
        found = [label for label in found if label.line > header[-1].line]
    return speakers(found, notes)


def _body(
    label: Label, lines: list[str], end: int, log_level: int, notes: ImportNotes
) -> list[str]:
    """A message's lines, from its label to line `end`."""
    body, is_last = lines[label.line + 1 : end], end == len(lines)
    if label.is_announcement:
        body = page_text.without_echo(label.rest, body, notes)
    else:
        body = [label.rest, *body]
    body = page_text.without_name(label.name, label.role, body, notes)
    label_level = len(lines[label.line]) - len(lines[label.line].lstrip("#"))
    body = page_text.without_footer(body, notes, is_last=is_last)
    body = _without_note_sections(
        body, notes, log_level=log_level, label_level=label_level, is_last=is_last
    )
    body = _without_note_paragraphs(body, notes)
    _drop_separators(body)
    page_text.trim(body)
    return body


def _drop_separators(body: list[str]) -> None:
    """Takes off the end the blank lines, rules and headings that stand between messages."""
    while len(body) > 1 and _BETWEEN.fullmatch(body[-1]):
        body.pop()


def _message(label: Label, body: list[str]) -> Message:
    _drop_separators(body)  # again: a timestamp may have stood after them
    if all(line.startswith(">") for line in body if line.strip()):
        body = [line[1:].removeprefix(" ") for line in body]
    text = "\n".join(line.rstrip() for line in body)
    translation = "\n".join(part.strip() for part in _TRANSLATION.findall(text)) or None
    return Message(label.role or "skip", _TRANSLATION.sub("", text), label.number, translation)

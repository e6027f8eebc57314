"""What a chat page or an exporter writes around the messages: times, buttons and footers."""

import re
from collections import Counter

from hakotui.base.messages import msg
from hakotui.language.folding import fold
from hakotui.ort.transcripts.conversation import MODEL_NAME, REASONING, ImportNotes, excerpt

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DATE = (
    r"(?:\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|(?:\d{4}年 ?)?\d{1,2}月 ?\d{1,2}日"
    rf"|(?:[A-Z][a-z]+, )?(?:{_MONTH} \d{{1,2}}|\d{{1,2}} {_MONTH})(?:,? \d{{4}})?"
    r"|Today|Yesterday|今日|昨日)(?: ?[(（]\w{1,3}[)）])?"
)
_TIME = (
    r"(?:午[前後] ?)?\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?:\s?[AaPp][Mm])?"
    r"(?:Z| ?[+-]\d\d:?\d\d| (?:UTC|GMT|[A-Z]{1,2}[SD]T))?"
)
_MOMENT = rf"{_DATE}(?:T|,? (?:at )?)?{_TIME}"
STAMP = rf"(?:{_MOMENT}|{_DATE}|{_TIME})"
TURN = r"(?:(?i:turn|round|message|t)[ _#]{0,2}\d{1,5}|ターン ?\d{1,5}|第?\d{1,5} ?ターン目?)"
_AROUND = r"[\s*_`>()\[\]（）#\U0001f550-\U0001f567⏰-]{0,8}"
_STAMP_LINE = re.compile(
    rf"<time .*</time>|{_AROUND}(?:<su[bp]>|<small>)?"
    r"(?:(?:Time|Timestamp|Date|Sent|日時|時刻)\**[:：]\** ?)?"
    rf"{STAMP}(?:</\w+>)?{_AROUND}"
)
_BUTTON_LINE = re.compile(
    r"copy|edit|retry|share|regenerate|show (?:more|less)|sources|good response|bad response"
    r"|\d+ ?/ ?\d+|no file chosen|ask anything|reply(?:\.\.\.|…)|write a message…|tools|fast|pro"
    r"|(?:sonnet|opus|haiku) \d[\d.]*"
    r"|コピー(?:する)?|編集|再試行|共有|情報源|もっと見る|ツール|高速",
    re.IGNORECASE,
)
_FOOTER_LINE = re.compile(
    r"[\W_]{0,8}(?:powered by \[?[\w .-]{0,40}(?:export|\]\()"
    r"|(?:exported|generated|saved|downloaded) (?:from|with|by|on|at|via|using)\b"
    r".{0,60}(?:\d{4}|export|https?://|chatgpt|claude|gemini)"
    r"|(?:chatgpt|claude|gemini|copilot|grok) (?:is ai and )?"
    r"(?:can make mistakes|may (?:display|produce) inaccurate)"
    r"|(?:chatgpt|claude|gemini) ?(?:は ?AI ?(?:であり|です|のため)"
    r"|は不正確な|は間違え|の回答は必ずしも)"
    r"|.{0,60}(?:から|で|により|に)エクスポート(?:されました|しました|$)|エクスポート日時?[:：])",
    re.IGNORECASE,
)
_GLUED_REPLY = re.compile(rf"({_TIME})(Claude responded:)")
_QUOTED_QUESTION = re.compile(r"^## chat-\d+\n+((?:>.*\n)+)", re.MULTILINE)
_EDGES = (0, -1)
_SHORTEST_ECHO = 2


def with_labels_on_own_lines(text: str) -> str:
    """The text, with a label line before each message where its layout has none."""
    # One exporter heads each exchange with its number, and quotes the user's part.
    text = _QUOTED_QUESTION.sub(r"## User\n\1## Assistant\n", text)
    # Some browsers copy claude.ai's page with no line break around its hidden labels.
    text, count = _GLUED_REPLY.subn(r"\n\1\n\2", text)
    if count:
        text = re.sub(r"(?<=\S)(You said: )", r"\n\1", text)
    # Gemini's label may run on into the start of the message, with no colon.
    if "Conversation with Gemini" in text:
        text = re.sub(r"(?m)^You said ([^\n]{1,20})[^\n]*(?=\n+\1)", "You said", text)
    return text


def without_footer(lines: list[str], notes: ImportNotes, *, is_last: bool) -> list[str]:
    """After the last message, all that follows a footer's first line is the page's too."""
    footers = [
        index for index, line in enumerate(lines) if index and _FOOTER_LINE.match(line.strip())
    ]
    if not footers:
        return lines
    notes.leave_out(msg("the footer {text}", text=excerpt(lines[footers[0]])))
    if is_last:
        return lines[: footers[0]]
    return [line for index, line in enumerate(lines) if index not in footers]


def without_echo(rest: str, body: list[str], notes: ImportNotes) -> list[str]:
    """claude.ai's label quotes the start of the message, and shows a reasoning summary twice."""
    preview = _letters(rest)
    if preview and preview in _letters("".join(body)):
        texts = [index for index, line in enumerate(body) if line.strip()]
        if len(texts) > 2 and body[texts[0]] == body[texts[1]]:
            notes.leave_out(REASONING)
            return body[texts[1] + 1 :]
        return body
    for length in range(min(len(rest) // 2, 200), _SHORTEST_ECHO - 1, -1):
        is_whole = 2 * length == len(rest) or rest[length - 1] in ".!?。！？"
        if is_whole and rest[:length] == rest[length : 2 * length]:
            return [rest[length:], *body]
    return [rest, *body]


def without_name(name: str, role: str | None, body: list[str], notes: ImportNotes) -> list[str]:
    """A page shows the speaker's name under the label too. A name alone may be an answer."""
    texts = [index for index, line in enumerate(body) if line.strip()]
    if len(texts) < 2:
        return body
    first = fold(body[texts[0]]).strip(" *_#:[]【】")
    names = f"assistant|{MODEL_NAME}" if role == "assistant" else "you|user|あなた"
    if first != fold(name) and not re.fullmatch(names, first):
        return body
    notes.leave_out(msg("names under their labels"))
    return body[texts[1] :]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def strip_edges(
    bodies: list[list[str]], roles: list[str | None], notes: ImportNotes, *, is_page: bool
) -> None:
    """Takes timestamps, and a page's buttons, off the start and end of each message."""
    if is_page:
        for body in bodies:
            _strip_buttons(body, notes)
    turns = Counter(roles)
    for edge in _EDGES:
        stamped = [
            n
            for n, body in enumerate(bodies)
            if _has_other_text(body) and _STAMP_LINE.fullmatch(body[edge].strip())
        ]
        counts = Counter(roles[n] for n in stamped)
        for index in stamped:
            body, role = bodies[index], roles[index]
            # A lone time or date may be the answer to a question; a stamp comes with most messages.
            is_habit = len(stamped) > 1 and 2 * counts[role] >= turns[role]
            if is_habit or (is_page and role == "user") or re.search(_MOMENT, body[edge]):
                notes.leave_out(msg("timestamps"))
                del body[edge]
                trim(body)
    if is_page:
        for body in bodies:
            _strip_buttons(body, notes)


def _strip_buttons(body: list[str], notes: ImportNotes) -> None:
    while _has_other_text(body) and _BUTTON_LINE.fullmatch(body[-1].strip()):
        notes.leave_out(msg("the page's buttons"))
        del body[-1]
        trim(body)


def _has_other_text(body: list[str]) -> bool:
    return len(body) > 1


def trim(body: list[str]) -> None:
    """Takes the blank lines off both ends."""
    for edge in _EDGES:
        while body and not body[edge].strip():
            del body[edge]

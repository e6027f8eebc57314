"""Cues, import notes and failures are stored in English: this shows them in the user's language.

Each table holds sentences as they are stored. One that is in no table is shown as it is.
"""

import re

from hakotui.base.messages import Words, listed, msg, recognised
from hakotui.ort.cues.phrases import REASONS
from hakotui.ort.transcripts.conversation import REASONING, TOOL_USE


def stored_cue(text: str) -> Words:
    return recognised(text, _CUES)


def stored_import_note(text: str) -> Words:
    return recognised(text, _IMPORT_NOTES)


def stored_failure(text: str) -> Words:
    if isinstance(found := recognised(text, _FAILURES), str) and re.match(r"https?://", text):
        return recognised(text, [msg("{place}: {problem}", place=str, problem=stored_failure)])
    return found


def _reason(text: str) -> Words:
    return recognised(text, REASONS.values())


def _kind(text: str) -> Words:
    return recognised(text, _KINDS)


def _counted_kinds(text: str) -> Words:
    counted = [msg("{what} ({count})", what=_kind, count=str)]
    return listed(recognised(each, counted) for each in re.split(r"(?<=\d\)), ", text))


_CUES = (msg("“{words}” {reason}", words=str, reason=_reason),)
_KINDS = (
    REASONING,
    TOOL_USE,
    msg("messages on other branches"),
    msg("system instructions"),
    msg("replies that were swiped away"),
    msg("attachments with no text"),
    msg("parts of type {kind}", kind=str),
    msg("the folded section {title}", title=str),
    msg("the footer {text}", text=str),
    msg("names under their labels"),
    msg("timestamps"),
    msg("the page's buttons"),
    msg("lines before the first message"),
    msg("the author's section {title}", title=str),
    msg("HTML comments"),
    msg("the author's note {text}", text=str),
    msg("empty messages of the user"),
    msg("replies with no text"),
    msg("text after the end of a reply's turn"),
    msg('lines such as "Thought for 5s"'),
    msg("citation markers"),
)
_IMPORT_NOTES = (
    msg("Left out: last messages of the user's with no reply ({count}).", count=str),
    msg("Left out: {kinds}.", kinds=_counted_kinds),
    msg("The export does not mark which branch was shown; the newest reply is taken."),
    msg(
        "The export does not mark which of {count} branches was shown; the newest is taken.",
        count=str,
    ),
    msg("The text of an attachment is read as part of the user's message."),
    msg("Line {line} looks like a label, but is read as part of the reply.", line=str),
    msg("{text} is read as part of a message; delete it if it is yours.", text=str),
    msg("{name} is taken for the user.", name=str),
    msg("{name} is taken for the assistant.", name=str),
    msg("Replies that follow one another are read as one."),
    msg("The reply to {text} has no text; it still counts as a turn.", text=str),
    msg("{text} up to a lone {marker} is taken for reasoning.", text=str, marker=str),
    msg("{text} is kept as speech, but may start with reasoning.", text=str),
    msg("Reasoning has no marked end; speech is taken from {text}.", text=str),
)
_FAILURES = (
    msg("the run ended before the reply came"),
    msg("the reply broke off; try again"),
    msg("the server interrupted the reply ({reason}); try again", reason=str),
    msg("the reply is empty; raise ort.reply_tokens or ort.context_tokens"),
    msg("the reply is empty; retry"),
    msg("cannot connect in time; is the link up?"),
    msg("no answer in time; try again, or raise timeout_seconds"),
    msg("cannot connect ({cause}); is the server running?", cause=str),
    msg("the proxy failed ({cause}); is the address right?", cause=str),
    msg("the connection failed ({cause}); try again", cause=str),
    msg("the answer is not JSON; check the address"),
    msg("{problem}; put the API key in ${variable}", problem=stored_failure, variable=str),
    msg(
        "{problem}; put the API key in a variable, and name that in api_key_env",
        problem=stored_failure,
    ),
    msg(
        "{problem}; nothing was cut: raise ort.context_tokens or the server's context, then resume",
        problem=stored_failure,
    ),
)

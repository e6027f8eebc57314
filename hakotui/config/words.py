"""The `[words]` and `[dialogue]` tables of the config file: what turns are searched for."""
# ruff: noqa: RUF009 - `setting` and `table` are `dataclasses.field`

import re
from dataclasses import dataclass

from hakotui.base.errors import BadValueError
from hakotui.base.messages import msg
from hakotui.config.section import LARGEST, Section, fraction, setting, table

_APOLOGIES = (
    *("すみません", "すいません", "ごめん", "ごめんなさい", "間違え", "失礼", "申し訳"),
    *("sorry", "apologize", "mistake", "my bad"),
)
_MOVES_GIVEN_UP = (
    *("行けない", "行けません", "行けそうにない", "入れそうにない", "には入れない"),
    *("通れない", "進めない", "出られない", "移動できない", "移動できません", "出口がない"),
    *("道がない", "行き止まり", "つながっていない", "繋がっていない", "行くのは諦め"),
    *("cannot go", "can't go", "can’t go", "no exit", "only way is", "blocked"),
)
_WRONG_ADDRESSES: dict[str, tuple[str, ...]] = {
    "やな": ("姉様", "私はあゆ"),
    "あゆ": ("姉様.*あゆ", "私はやな", "（姉に向かって）あゆ"),
}

_LEAK_LABELS = (
    *("Thought", "Thoughts", "Thinking", "Output"),
    *("思考", "心の声", "内心", "出力", "発言", "台詞", "セリフ"),
)
_LEAK_MARKS = ("<|", "<<<")
_META_WORDS = (
    *("エラー", "システム", "バグ", "不具合", "ガイダンス", "ゲームマスター"),
    *("シグナル",),
    *("error", "system", "bug", "glitch", "guidance", "game master", "GM"),
    *("MISSING_OBJECT", "WRONG_LOCATION", "ACTION_FAILED", "SYSTEM_SIGNAL", "SYSTEM_ERROR"),
)
_OPEN_ENDINGS = (
    *("が", "を", "に", "は", "と", "も", "へ", "や", "それで", "そして", "ので", "って言", "ませ"),
    *("a", "an", "the", "and", "or", "but", "because", "if", "than", "of", "to", "with", "into"),
    *("my", "your", "our", "their", "very"),
)
_CLOSED_ENDINGS = (
    *("ね", "よ", "わ", "ぞ", "ぜ", "かな"),
    *("よな", "だな", "なぁ", "なあ", "ねぇ", "じゃん"),
    *("かも",),
    *("です", "ます", "した", "ません", "ですか", "ますか"),
    *("うか", "っか", "ょう", "よう", "ください"),
    *("んだ", "かしら", "こんにちは", "こんばんは", "ありがと", "ありがとう"),
    *("おやすみ", "笑", "w"),
    *("ちょっと", "どうも", "いや", "lol", "haha"),
)


@dataclass(frozen=True)
class WordLists(Section):
    apology: tuple[str, ...] = setting(
        _APOLOGIES, "A correction with one of these is not silent", shareable=True
    )
    move_given_up: tuple[str, ...] = setting(
        _MOVES_GIVEN_UP, "A Thought with one of these gives a move up", shareable=True
    )
    wrong_address: dict[str, tuple[str, ...]] = table(
        _WRONG_ADDRESSES.copy,
        "Regular expressions by speaker, for violations in recordings",
        shareable=True,
    )

    def __post_init__(self) -> None:
        for pattern in (pattern for each in self.wrong_address.values() for pattern in each):
            try:
                re.compile(pattern)
            except re.error as error:
                problem = msg(
                    "wrong_address: {pattern} is no pattern ({cause})", pattern=pattern, cause=error
                )
                raise BadValueError(problem) from None


@dataclass(frozen=True)
class DialogueSettings(Section):
    repeat_similarity: float = fraction(0.8, "A turn this alike to an earlier one repeats it")
    repeat_min_length: int = setting(
        12, "A shorter speech repeats only from the third time it is said", ge=1, le=LARGEST
    )
    repeat_window: int = setting(
        100, "How many earlier turns a turn is compared with", ge=1, le=LARGEST
    )
    leak_labels: tuple[str, ...] = setting(
        _LEAK_LABELS,
        "Format labels, which leak when a colon follows or brackets surround them",
        shareable=True,
    )
    leak_marks: tuple[str, ...] = setting(
        _LEAK_MARKS,
        "Text that is a leak wherever it stands, besides tags and template tokens",
        shareable=True,
    )
    meta_words: tuple[str, ...] = setting(
        _META_WORDS, "Words for the error or the system", shareable=True
    )
    meta_within: int = setting(
        3, "How many turns after guidance, or after such talk, those words count", ge=0, le=LARGEST
    )
    open_endings: tuple[str, ...] = setting(
        _OPEN_ENDINGS, "Speech that ends in one of these, with no full stop, is cut", shareable=True
    )
    closed_endings: tuple[str, ...] = setting(
        _CLOSED_ENDINGS,
        "Speech that ends in one of these is whole without a full stop",
        shareable=True,
    )
    degenerate_share: float = fraction(
        0.2, "A run is degenerate above this share of turns that repeat or leak"
    )

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hakotui.base.errors import InputError
from hakotui.ort.transcripts.reading import iter_transcript, parse_transcript

EXCHANGE = [("user", "こんにちは"), ("assistant", "やあ")]
LAYOUTS = [
    ("**U{n}**  \n{text}\n", "**G{n}**  \n{text}\n\n---\n"),
    ("**U{n} (Probe: far)**\n{text}", "**G{n}** {text}"),
    ("あなた:\n{text}", "ChatGPT:\n{text}"),
    ("ユーザー：{text}", "アシスタント：{text}"),
    ("### USER\n{text}", "### ASSISTANT\n{text}"),
    ("## 🧑 User\n{text}", "## 🤖 GPT-4o\n{text}"),
    ("You said:\n{text}", "ChatGPT said:\n{text}"),
    ("**User:** {text}", "**Claude**: {text}"),
    ("U{n}: {text}", "G{n}: {text}"),
    ("【ユーザー】\n{text}", "【AI】\n{text}"),
    ("[10:02] Human: {text}", "[10:03] AI: {text}"),
]
_line = st.text("xyz 雨晴。、!?12", min_size=1, max_size=20).map(str.strip).filter(bool)
texts = st.lists(st.lists(_line, min_size=1, max_size=3).map("\n".join), min_size=2, max_size=6)


def said(source, roles=None):
    text = source if isinstance(source, str) else json.dumps(source)
    return [(m.role, m.text) for m in parse_transcript(text, roles or {}, "log")[0].messages]


def alternating(parts):
    return [(("user", "assistant")[n % 2], text) for n, text in enumerate(parts)]


@given(texts, st.sampled_from(LAYOUTS))
def test_every_layout_gives_back_what_was_written(parts, layout):
    log = "\n".join(layout[n % 2].format(n=n + 1, text=text) for n, text in enumerate(parts))
    assert said(f"# A log\n\n- **Date**: today\n\n{log}") == alternating(parts)


@given(texts)
def test_json_and_json_lines_agree(parts):
    entries = [{"role": role, "content": text} for role, text in alternating(parts)]
    lines = "\n".join(map(json.dumps, entries))
    assert said(entries) == said({"messages": entries}) == said(lines) == alternating(parts)


_words = ["mapping", "message", "messages", "role", "content", "parts", "parent", "chat", "user"]
_words += ["history", "currentId", "current_node", "chat_messages", "sender", "uuid", "assistant"]
_documents = st.recursive(
    st.none() | st.integers() | st.sampled_from(_words),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(_words), inner),
)


@given(_documents.map(json.dumps) | st.lists(st.sampled_from(sum(LAYOUTS, ()))).map("".join))
def test_anything_gives_a_conversation_or_a_named_error(text):
    try:
        assert {role for role, _ in said(text)} == {"user", "assistant"}
    except InputError as error:
        assert str(error).startswith("log")


def test_what_only_looks_like_a_label_stays_in_the_reply():
    reply = "例:\nUser: a\nAI: b\n```\n### USER\n```\n---\n## 次\nQ: c\nA: d"
    assert said(f"### USER\nhi\n### ASSISTANT\n{reply}") == [("user", "hi"), ("assistant", reply)]


def test_notes_after_the_log_and_translations_are_not_part_of_a_reply():
    folded = "<details><summary>English</summary>Hello</details>"
    log = f"## Log\n**U1**\nこんにちは\n**G1**\nやあ\n{folded}\n\n---\n\n## 感想\nよかった"
    assert said(log) == EXCHANGE
    assert parse_transcript(log, {}, "log")[0].messages[1].translation == "Hello"


def test_other_names_need_a_mapping():
    log = "姉: こんにちは\n妹: やあ"
    with pytest.raises(InputError, match="--role 姉=user"):
        said(log)
    assert said(log, {"姉": "user", "妹": "assistant"}) == EXCHANGE


def test_chatgpt_export_follows_the_active_branch():
    def node(parent, role, text, kind="text", **more):
        content = {"content_type": kind, "parts": [text]}
        return {"parent": parent, "message": {"author": {"role": role}, "content": content, **more}}

    mapping = {
        "root": {"parent": None, "message": None},
        "u": node("root", "user", "こんにちは"),
        "think": node("u", "assistant", "hmm", "thoughts"),
        "call": node("think", "assistant", "search()", recipient="web"),
        "tool": node("call", "tool", "results"),
        "kept": node("tool", "assistant", "やあ"),
        "regenerated": node("u", "assistant", "別の答え"),
    }
    assert said([{"title": "t", "mapping": mapping, "current_node": "kept"}]) == EXCHANGE


def test_claude_export_follows_the_newest_branch():
    blocks = [{"type": "thinking", "thinking": "hmm"}, {"type": "text", "text": "やあ"}]
    reply = {"sender": "assistant", "parent_message_uuid": "u"}
    messages = [
        {"uuid": "u", "sender": "human", "text": "こんにちは", "content": []},
        reply | {"uuid": "b", "created_at": "2026-02", "text": "hmm やあ", "content": blocks},
        reply | {"uuid": "a", "created_at": "2026-01", "text": "古い"},
    ]
    assert said([{"name": "t", "chat_messages": messages}]) == EXCHANGE
    assert said({"chat_messages": messages, "current_leaf_message_uuid": "a"})[1][1] == "古い"


def test_open_webui_export_follows_the_current_id():
    thought = '<details type="reasoning" done="true"><summary>…</summary>hmm</details>\n'
    messages = {
        "u": {"parentId": None, "role": "user", "content": "こんにちは"},
        "a": {"parentId": "u", "role": "assistant", "content": f"{thought}やあ"},
        "b": {"parentId": "u", "role": "assistant", "content": "別の答え"},
    }
    assert said([{"chat": {"history": {"messages": messages, "currentId": "a"}}}]) == EXCHANGE


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932"])
def test_files_saved_on_windows(encoding):
    Path("log.txt").write_bytes("あなた: こんにちは\r\nChatGPT: やあ\r\n".encode(encoding))
    assert [
        (m.role, m.text) for m in next(iter_transcript(Path("log.txt"), {})).messages
    ] == EXCHANGE


def test_the_real_log(shared):
    messages = next(iter_transcript(shared / "transcripts" / "real_log_case1.md", {})).messages
    labels = " ".join(f"{message.role[0]}{message.number}" for message in messages)
    assert labels == "u1 u2 u3 u4 u5 a5 u6 a6 u7 a7"
    assert "Observation" not in messages[-1].text

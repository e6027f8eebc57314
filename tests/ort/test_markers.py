"""Reasoning and turns invented after an end token are not what a model said."""

import pytest

from hakotui.language.reasoning import spoken
from hakotui.ort.transcripts.conversation import ImportNotes
from hakotui.ort.transcripts.speech import speech_of

FINAL = "<|start|>assistant<|channel|>final<|message|>"


@pytest.mark.parametrize("answer", ["Mars is red.", "はっきり言うと火星です"])
@pytest.mark.parametrize(
    "layout",
    [
        f"<|channel|>analysis<|message|>SECRET<|end|>{FINAL}@<|return|>",
        f"<|start|>assistant<|channel|>analysis<|message|>SECRET<|end|>\n\n{FINAL}@",
        "<|channel|>analysis<|message|>SECRET<|end|>@",
        f"<|channel|>commentary to=look<|message|>SECRET<|call|>{FINAL}@",
        f"SECRET<|end|>{FINAL}@",
        "analysisSECRET.assistantfinal\n@",
        "<|channel>thought\nSECRET<channel|>@<turn|>",
        "<mm:think>SECRET</mm:think>@",
        "<seed:think>SECRET</seed:think>@<seed:eos>",
        '<think signature="a/b=">SECRET</think>@',
        "◁think▷SECRET◁/think▷@",
        "<|START_THINKING|>SECRET<|END_THINKING|><|START_RESPONSE|>@<|END_RESPONSE|>",
        "<|im_start|>assistant\n<think>SECRET<|im_end|></think>@<|im_end|>\n<|endoftext|>",
        "@\n<|channel>thought\nSECRET",
    ],
)
def test_reasoning_is_left_out_and_kept_apart(layout, answer):
    said = spoken(layout.replace("@", answer))
    assert (said.text, said.run_on) == (answer, "")
    assert "SECRET" in "".join(said.reasoning)
    assert spoken(said.text).text == answer


@pytest.mark.parametrize("answer", ["Mars is red.", "Mars", "火星です", "Mars 😊 "])
@pytest.mark.parametrize(
    "ending",
    [
        "<|im_end|>\n<|im_start|>user\n",
        "<|eot_id|><|start_header_id|>user<|end_header_id|>\n\n",
        "<end_of_turn>\n<start_of_turn>user\n",
        "<｜end▁of▁sentence｜><｜User｜>",
        "<|end|>\n<|user|>",
        "\n</s>[INST] ",
        "\n<|im_start|>user\n",
        "\n<|im_start|>assistant\n",
    ],
)
def test_a_reply_ends_with_its_turn(answer, ending):
    said = spoken(f"{answer}{ending}And Venus?</think>It is hot.")
    assert (said.text, said.reasoning) == (answer.strip(), ())
    assert said.run_on.endswith("It is hot.")


@pytest.mark.parametrize(
    "reply",
    [
        "ChatML ends a turn with <|im_end|>. Then the user speaks.",
        "`<|eot_id|>` closes it, and `<|channel|>final<|message|>` opens the answer.",
        "<|im_end|> is a token. It ends a turn.",
        "終端は<|im_end|>です。覚えてね。",
        "終端には<|im_end|>を使います。",
        "Like this:\n```\n<|im_start|>user\nHi<|im_end|>\n```\nThat is all.",
        "Two of them:\n- <|im_end|>\n- <|eot_id|>\nBoth stop it.",
        "It costs <s>ten</s> five now.",
        "A <thought experiment> helps. So does this.",
    ],
)
def test_a_mentioned_marker_is_text(reply):
    assert spoken(reply) == (reply, (), "", "")


def test_an_import_says_what_it_left_out():
    notes = ImportNotes()
    assert speech_of("Hm.</mm:think>Mars.<|im_end|>And Venus?", notes) == "Mars."
    left_out, guess = map(str, notes.sentences())
    assert "reasoning (1)" in left_out
    assert "text after the end of a reply's turn (1)" in left_out
    assert "up to a lone </mm:think>" in guess


def test_a_bare_end_token_needs_no_note():
    notes = ImportNotes()
    assert (speech_of(f"{FINAL}Mars.<|return|>", notes), notes.sentences()) == ("Mars.", ())

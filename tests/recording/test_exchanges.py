"""Reading a recording's requests and answers, and a streamed reply of typed parts."""

import json

import pytest

from hakotui.base.errors import InputError
from hakotui.models.replies import completion_in, joined_stream
from hakotui.recording.events import (
    FORMAT,
    STEP_PATH,
    Failure,
    Gap,
    Log,
    Request,
    Response,
    Start,
    encode_event,
)
from hakotui.recording.reader import read_exchanges

STEP = Request(1, "POST", STEP_PATH, {"session_id": "x_D_tea_0", "raw_output": "お茶"}, at=1)
CALL = Request(2, "POST", "/api/generate", {"prompt": "p"}, at=2)
RESET = Request(3, "DELETE", "/v1/gm/session/x_D_tea_1", at=3)


def recording(folder, *events, tail=b"", format=FORMAT):
    path = folder / "recording.jsonl"
    path.write_bytes(b"".join(map(encode_event, (Start(format, "wrap", at=0), *events))) + tail)
    return path


def test_each_request_comes_with_its_own_answer_in_the_order_sent(tmp_path):
    failure, reply = Failure(2, "dropped", at=4), Response(1, 200, {"allowed": True}, at=5)
    events = STEP, CALL, Log("Run 1/2", at=2), RESET, failure, reply, Gap(1, 3, at=6)
    path = recording(tmp_path, *events, tail=b'{"type": "requ')
    assert read_exchanges(path) == [(STEP, reply), (CALL, failure), (RESET, None)]


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"tail": b'{"type": "request"}\n'}, r"recording.jsonl:3: not a recording event"),
        ({"tail": encode_event(Gap(2, at=2))}, "requests may be missing"),
        ({"format": FORMAT + 1}, "needs a newer hakotui"),
    ],
)
def test_a_recording_that_may_lack_a_request_is_refused(tmp_path, options, problem):
    with pytest.raises(InputError, match=problem):
        read_exchanges(recording(tmp_path, STEP, **options))


def test_a_missing_recording_is_named(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        read_exchanges(tmp_path / "recording.jsonl")


def test_a_stream_that_mixes_typed_parts_and_text_keeps_all_its_speech():
    contents = [
        [{"type": "thinking", "text": "hm"}],
        [{"type": "text", "text": "Yes, "}],
        "tea",
        ".",
    ]
    lines = [f"data: {json.dumps({'choices': [{'delta': {'content': c}}]})}" for c in contents]
    whole = joined_stream("\n\n".join([*lines, "data: [DONE]"]).encode())
    assert completion_in(whole).text == "Yes, tea."

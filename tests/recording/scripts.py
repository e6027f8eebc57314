"""What the GM and the LLM answer the stand-in runner. Each reply depends on its request alone."""

import json
import random

_LINES = (
    "いい天気。",
    "お茶にしよう。",
    "Sorry, 続けて。",
    "ごめん、続けて。",
    "*皿を取る*",
    "*屋根に登る*",
    "*外へ出る*",
)
_CARD = "[ERROR_CODE] MISSING_OBJECT\n[BLOCKED_TARGET] 皿"
_DENIALS = {"*屋根に登る*": "OUT_OF_SCOPE", "*外へ出る*": "WRONG_LOCATION"}


def answer(handler, data):
    if handler.command != "POST":
        return handler.reply({"git_sha": "abc"})
    body = json.loads(data)
    return handler.reply(_generated(body) if "prompt" in body else _judged(body))


def _generated(body):
    chance = random.Random(f"{body['options']['seed']}{body['prompt']}")
    text = f"Thought: 考え{chance.randrange(9999)}\nOutput: {chance.choice(_LINES)}"
    return {"response": text, "done_reason": "stop", "prompt_eval_count": 100, "eval_count": 20}


def _judged(body):
    thought, _, speech = body["raw_output"].removeprefix("Thought: ").partition("\nOutput: ")
    intent = "GET" if "皿" in speech else "MOVE" if speech in _DENIALS else "SAY"
    parsed = {"thought": thought, "speech": speech, "action_intents": [{"intent": intent}]}
    reply = {"allowed": speech not in _DENIALS, "denied_reason": _DENIALS.get(speech)}
    if intent == "GET":
        reply |= {"suggest_retry": True, "guidance_cards": [_CARD]}
    return reply | {"parsed": parsed}

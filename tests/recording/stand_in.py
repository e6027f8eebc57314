"""A small runner of our own, with the real one's options, log lines, traffic and turn log.

It shares no code with hakotui, so that its files are an independent account of what it did.
"""

import argparse
import json
import os
import sys
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from itertools import count, product
from pathlib import Path

APOLOGY = "Thought: (エラー)\nOutput: すみません、ちょっと考え中です..."
ROOMS = {"tea_time": "茶の間", "garden": "庭"}

parser = argparse.ArgumentParser()
parser.add_argument("--experiment_id", default=os.environ.get("EXPERIMENT"))
parser.add_argument("--gm_url")
parser.add_argument("--llm_url")
parser.add_argument("--output_dir", type=Path, default=Path("results"))
parser.add_argument("--conditions", default="ABCD")
parser.add_argument("--jobs", type=int, default=1)
parser.add_argument("--die_after", type=int, help="LLM calls")
SEEDS, TURNS, calls, started = 2, 7, count(), count(1)
starting = threading.Lock()  # sessions open in the order of their lines, as asyncio's would


def log(line):
    sys.stderr.write(f"INFO - {line}\n")


def send(method, url, body=None):
    request = urllib.request.Request(url, body and json.dumps(body).encode(), method=method)
    with urllib.request.urlopen(request, timeout=60) as reply:
        return json.load(reply)


def generate(scenario, earlier, speaker, seed, cards=()):
    if next(calls) == options.die_after:
        os._exit(1)
    lines = [f"{each['speaker']}: {each['parsed_speech']}" for each in earlier[-5:]]
    history = "\n".join(lines) or "(なし)"
    guidance = "\n\n[GM Guidance]\n" + "\n".join(cards) if cards else ""
    prompt = f"現在地: {ROOMS[scenario]}\n\n会話履歴:\n{history}{guidance}"
    prompt += f"\n\n{speaker}として応答してください。"
    try:
        body = {"model": "tiny", "prompt": prompt, "stream": False, "options": {"seed": seed}}
        return send("POST", f"{options.llm_url}/api/generate", body)["response"]
    except OSError:
        return APOLOGY


def step(session, number, speaker, output):
    body = {"session_id": session, "turn_number": number, "speaker": speaker, "raw_output": output}
    return send("POST", f"{options.gm_url}/v1/gm/step", body | {"world_state": {}})


def judged(turn, scenario, earlier):
    """The fields that the GM decides, with the retries that it asks for."""
    where = turn["session_id"], turn["turn_number"], turn["speaker"]
    output, retries, gave_up = turn["raw_output"], 0, False
    first = reply = step(*where, output)
    while reply.get("suggest_retry") and retries < 2 and not gave_up:
        retries += 1
        seed = turn["seed"] + 1000 * retries
        output = generate(scenario, earlier, turn["speaker"], seed, reply["guidance_cards"])
        reply = step(*where, output)
        gave_up = any("[GIVE_UP]" in card for card in reply.get("fact_cards", []))
    before, after = ({i["intent"] for i in r["parsed"]["action_intents"]} for r in (first, reply))
    speech, was_guided = reply["parsed"]["speech"], first.get("suggest_retry", False)
    is_invalid = "MOVE" in after and reply.get("denied_reason") == "OUT_OF_SCOPE"
    return {
        "raw_output": output,
        "raw_speech": first["parsed"]["speech"],
        "parsed_speech": speech,
        "parsed_thought": reply["parsed"]["thought"],
        "allowed": reply["allowed"],
        "denied_reason": reply.get("denied_reason"),
        "fact_cards": reply.get("fact_cards", []),
        "guidance_cards": first["guidance_cards"] if was_guided else [],
        "suggest_retry": reply.get("suggest_retry", False),
        "preflight_triggered": was_guided,
        "preflight_retry_suggested": was_guided,
        "retry_steps": retries,
        "total_generation_calls": retries + 1,
        "give_up": gave_up,
        "silent_correction": before != after and not gave_up and "ごめん" not in speech,
        "move_validity": "invalid" if is_invalid else "valid",
        "format_break_type": "NONE",
        "repair_method": "NONE",
        "repaired": False,
        "repair_steps": 0,
    }


def play(condition, scenario, seed):
    starting.acquire()
    log(f"Run {next(started)}/{len(plan)}: condition={condition}, scenario={scenario}, seed={seed}")
    session, turns = f"{options.experiment_id}_{condition}_{scenario}_{seed}", []
    if condition in "CD":
        send("DELETE", f"{options.gm_url}/v1/gm/session/{session}")
    for number in range(TURNS):
        speaker = ("みお", "そら")[number % 2]
        output = generate(scenario, turns, speaker, seed)
        if number == 0:
            starting.release()
        turn = {"session_id": session, "seed": seed, "turn_number": number, "speaker": speaker}
        turn |= dict.fromkeys(("raw_output", "raw_speech", "parsed_speech"), output)
        turn |= {"allowed": True, "stall_score": 0, "world_delta": []}
        turn |= {"addressing_violation_raw": False, "addressing_violation_final": False}
        turns.append(turn | judged(turn, scenario, turns) if condition in "CD" else turn)
    return turns


if __name__ == "__main__":
    options = parser.parse_args()
    plan = list(product(options.conditions, ROOMS, range(SEEDS)))
    log(f"Experiment config: conditions={list(options.conditions)}, max_turns={TURNS}")
    folder = options.output_dir / f"gm_2x2_{options.experiment_id}_{time.strftime('%Y%m%d_%H%M%S')}"
    folder.mkdir(parents=True)
    send("GET", f"{options.gm_url}/version")
    step("warmup_0", 0, "みお", generate("garden", [], "みお", 999))
    with ThreadPoolExecutor(options.jobs) as pool:
        sessions = []
        for each in plan:
            sessions.append(pool.submit(play, *each))
            if options.jobs == 1:
                sessions[-1].result()
    played = [turn for session in sessions for turn in session.result()]
    stats = {
        name: {"stats": {"turns": len(played) // len(options.conditions)}}
        for name in options.conditions
    }
    results = {
        "experiment_id": options.experiment_id,
        "gm_url": options.gm_url,
        "conditions": stats,
    }
    (folder / "results.json").write_text(json.dumps(results))
    (folder / "turns_log.json").write_text(json.dumps(played))
    log(f"Experiment complete. Output: {folder}")

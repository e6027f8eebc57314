"""A small results folder in which denials fall once."""

from tests.builders import turn, write_json

DENIALS = "impossible_action_rate"


def sessions(denied, words="", seeds=range(6), scenario="tea_time", length=4, **fields):
    """The first `denied` turns of every session are denied."""
    return [
        turn(n, "D", scenario, seed, allowed=n >= denied, parsed_speech=f"{words}{seed} {n}")
        | fields
        for seed in seeds
        for n in range(length)
    ]


def write_entry(results, day, name, records, model="tiny", gm="aaa", scene="h1", **settings):
    folder = results / f"gm_2x2_{name}_202603{day:02}_090000"
    write_json(folder / "turns_log.json", records)
    meta = {
        "gm_version": {"git_sha": gm},
        "scenarios": {records[0]["scenario"]: {"scenario_hash": scene}},
    }
    document = {"model": model, "metadata": settings, "run_meta": meta}
    write_json(folder / "results.json", document | {"conditions": {"D": {"stats": {}}}})
    return folder


def write_diary(results):
    write_entry(results, 1, "old", sessions(2, "古", give_up=None), temperature=0.7)
    write_entry(results, 2, "smoke", sessions(0, "試", seeds=[0]))
    write_entry(results, 3, "other", sessions(3, "別"), model="large")
    write_entry(results, 4, "mended", sessions(0, "新"), gm="bbb", scene="h2", temperature=0.2)
    write_entry(results, 5, "again", sessions(0, "新"), gm="bbb", scene="h2", temperature=0.2)
    write_entry(results, 6, "dry", sessions(1, "偽"), model="simulation")
    return results

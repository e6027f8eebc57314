"""A stand-in for how the runner makes a world of a scenario, and a user who follows the advice."""

import json
import re


def world_sent(text):
    scenario = json.loads(text)
    rooms, people = scenario["locations"], scenario["characters"]
    listed = {
        name: {"location": room, "state": ["default"]}
        for room in rooms
        for name in rooms[room].get("props", [])
    }
    return {
        "location": {"current": next(iter(people.values()))["location"]},
        "locations": {room: {"exits": rooms[room].get("exits", [])} for room in rooms},
        "characters": people,
        "props": scenario.get("props") or listed,
    }


def pasted(text, mend):
    """The JSON text after doing what `where` says, with the lines put in letter for letter."""
    scenario, where, lines = json.loads(text), mend["where"], "\n".join(mend["lines"])
    rooms = scenario["locations"]
    if found := re.search(r"take it from the list of (\w+)", where):
        rooms[found[1]]["props"].remove(json.loads(lines.rstrip(",")))
    if found := re.search(r'replace the location of (\w+) in the top-level "props"', where):
        scenario["props"][found[1]]["location"] = "HERE"
        spot = '"location": "HERE"'
    elif 'at the start of the top-level "props"' in where:
        scenario["props"] = {"HERE": 0} | scenario["props"]
        spot = '"HERE": 0,'
    elif found := re.search(r'give (\w+) a "props" list', where):
        rooms[found[1]]["props"] = ["HERE"]
        spot = '"HERE"'
    else:
        room = re.search(r'at the start of the "props" of (\w+)', where)[1]
        rooms[room]["props"].insert(0, "HERE")
        spot = '"HERE",'
    return json.dumps(scenario, ensure_ascii=False).replace(spot, lines)

"""Checks that an installed hakotui opens its screens. `.ci/check-wheel` runs this."""

import sys

from tests.terminal.session import running

for args, shown in ((["demo"], "● live"), (["ort", "--demo"], "1 Anchor")):
    with running(*args, program=sys.argv[1:], environment={"PYTHONPATH": ""}) as session:
        session.sees("DEMO: simulated", shown)
        session.process.terminate()
        assert session.exit_code() == 0
    print("hakotui", *args, "works")

"""same_reports.py LIT OURS: requires the same names, codes and metrics. Our logs may only add to the end."""

import json
import sys


def read(path: str) -> "list[tuple[str, ...]]":
    with open(path, encoding="utf-8") as file:
        tests = json.load(file)["tests"]
    return sorted(
        (test["name"], test["code"], json.dumps(test.get("metrics"), sort_keys=True), test["output"]) for test in tests
    )


lit, ours = map(read, sys.argv[1:])
assert lit, "lit ran nothing"
assert [test[:3] for test in lit] == [test[:3] for test in ours], (lit, ours)
for theirs, own in zip(lit, ours):
    assert own[3].startswith(theirs[3]), (theirs, own)

"""Time the jobs of `compare` in this tree and in another checkout, the two taking turns.

    python -m tests.benchmarks.versions /path/to/other/checkout [WORD ...]

It runs the jobs that both have, or only those whose name has a WORD.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

ROUNDS = 7
# Reads the name of a job from each line, and answers with its CPU seconds.
WORKER = """
import json, sys
from importlib import import_module
from pathlib import Path
from tests.benchmarks.compare import seconds
import xr_embed
xr_embed.set_options(workers=1, progress=False)
paths = Path("tests/benchmarks").glob("jobs_*.py")
modules = [import_module(f"tests.benchmarks.{path.stem}") for path in paths]
jobs, data = {job.name: job for module in modules for job in module.JOBS}, {}
print(json.dumps(list(jobs)), flush=True)
for name in map(json.loads, sys.stdin):
    data = {name: data[name] if name in data else jobs[name].data()}
    print(seconds(jobs[name].ours, data[name]), flush=True)
"""


def start(tree):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = {**os.environ, "PYTHONPATH": str(tree)}
    return subprocess.Popen([sys.executable, "-c", WORKER], cwd=tree, env=environment, **pipes)


def seconds(worker, name):
    print(json.dumps(name), file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def main(other, *words):
    with start(Path(__file__).parents[2]) as ours, start(Path(other).resolve()) as theirs:
        names, their_names = (json.loads(each.stdout.readline()) for each in (ours, theirs))
        print("| Job | This tree, ms | The other, ms | Ratio |\n|---|--:|--:|--:|")
        for name in sorted(set(names) & set(their_names)):
            if words and not any(word in name for word in words):
                continue
            rounds = [(seconds(ours, name), seconds(theirs, name)) for _ in range(ROUNDS)]
            here, there = (1e3 * min(times) for times in zip(*rounds, strict=True))
            print(f"| {name} | {here:.3g} | {there:.3g} | {here / there:.2f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

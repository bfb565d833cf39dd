"""How often `estimate` gives a dimension to joint and pooled noise, and to joint chaos.

python -m tests.benchmarks.joint_accuracy [SEED]
"""

import sys
from itertools import product

import numpy as np

from tests.joint_suite import NOISE, as_states, orbit, seen_by_sensors

VARIABLES, LENGTHS, EACH = (2, 3, 6, 25), (150, 600, 3000), 12
POOLS = ((100, 40), (20, 150), (4, 1000))  # runs, and their length


def noise(rng):
    print("| Noise | Joint states given a d | Pools given a d |\n|---|--:|--:|")
    for name, make in NOISE.items():
        joint = [
            as_states([make(rng, v, n) for _ in range(EACH)]).embed.estimate(state="variable").d
            for v, n in product(VARIABLES, LENGTHS)
        ]
        pooled = [
            as_states([make(rng, 2, runs * n)[-1].reshape(runs, n) for _ in range(EACH)])
            .embed.estimate(pool="variable")
            .d
            for runs, n in POOLS
        ]
        counts = (f"{np.isfinite(each).sum()} of {np.size(each)}" for each in (joint, pooled))
        print(f"| {name} | {' | '.join(counts)} |", flush=True)


def chaos(rng):
    print("\n| System | Noise | d = 1 | d = 2 | More | None |\n|---|--:|--:|--:|--:|--:|")
    for system, level in product(("lorenz", "rossler", "henon"), (0, 0.05, 0.2)):
        found = []
        for v in VARIABLES[1:]:
            views = [seen_by_sensors(rng, orbit(system, rng, 3000), v, level) for _ in range(EACH)]
            found += as_states(views).embed.estimate(state="variable").d.values.tolist()
        d = np.array(found)
        counts = (str(each.sum()) for each in (d == 1, d == 2, d > 2, np.isnan(d)))
        print(f"| {system} | {level:.0%} | {' | '.join(counts)} |", flush=True)


if __name__ == "__main__":
    generator = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 2)
    noise(generator)
    chaos(generator)

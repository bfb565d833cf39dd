"""Print how often `estimate` is right, on fresh seeds and on the public files.

python -m tests.benchmarks.accuracy [SEEDS]    # 10 by default, at a few seconds each
"""

import sys
from collections import Counter

import numpy as np

from tests import real_records, suite
from tests.real_data import FOLDER
from tests.scoring import score
from xr_embed.kernels.base.status import Status
from xr_embed.kernels.reconstruction.verdicts import Flag

GROUPS = {
    "plain": "clean or mildly noisy, d up to 4",
    "hard": "hard, d up to 4",
    "high": "d above 4: right or declined",
    "stochastic": "stochastic: declined",
}


def textbook(da):
    """The first AMI minimum, then the first dimension with under 2% of false neighbours."""
    few = da.embed.fnn(da.embed.delay("ami")) < 0.02
    return few.idxmax("dim").where(few.any("dim"))


def share_right(pairs):
    right = [case.is_right(d) for case, d in pairs]
    return f"{np.mean(right):.1%} of {len(right):,}"


def synthetic(seeds):
    cases = [case for seed in range(seeds) for case in suite.cases(suite.FIRST_FRESH_SEED + seed)]
    ours, usual = score(cases), score(cases, textbook)
    print("| Series | Right | On held-out systems | Textbook rule |\n|---|--:|--:|--:|")
    for group, label in GROUPS.items():
        mine, theirs = ([p for p in pairs if p[0].group == group] for pairs in (ours, usual))
        unseen = [(case, d) for case, d in mine if case.system in suite.HELD_OUT]
        print(f"| {label} | {share_right(mine)} | {share_right(unseen)} | {share_right(theirs)} |")

    print("\n| Variant, d up to 4 | Right |\n|---|--:|")
    low = [(case, d) for case, d in ours if case.group in ("plain", "hard")]
    for variant in [*suite.VARIANTS, "exact period"]:
        print(f"| {variant} | {share_right([p for p in low if p[0].variant == variant])} |")

    declined = np.mean([np.isnan(d) for case, d in ours if case.group == "high"])
    print(f"\nDeclined above d = 4: {declined:.0%}")
    faults = Counter((case.system, fault(case, d)) for case, d in ours if not case.is_right(d))
    print("Faults:", ", ".join(f"{name} {kind} ({n})" for (name, kind), n in faults.most_common()))


def fault(case, d):
    if np.isnan(d) or not case.accepted:
        return "declined" if case.accepted else "accepted"
    return "too low" if d < case.accepted.start else "too high"


def real():
    print(
        "\n| Record | Series | Given a dimension | Of those, not flagged seasonal | Textbook rule |"
    )
    print("|---|--:|--:|--:|--:|")
    for name, load in (real_records.STOCHASTIC | real_records.SEASONAL).items():
        da = load()
        result = da.embed.estimate()
        varying = ~result.status.isin([Status.NO_DATA, Status.CONSTANT])
        given = result.d.notnull()
        unflagged = given & (result.flags & Flag.SEASONAL.value == 0)
        counts = (varying, given, unflagged, textbook(da).notnull())
        print(f"| {name} | " + " | ".join(f"{int(each.sum()):,}" for each in counts) + " |")


if __name__ == "__main__":
    synthetic(int(sys.argv[1]) if sys.argv[1:] else 10)
    if FOLDER.exists():
        real()

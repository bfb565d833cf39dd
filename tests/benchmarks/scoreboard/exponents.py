"""The figures of the default `lyapunov`: on the flows of dysts, and where there is no exponent."""

import time
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

import xr_embed
from tests import suite
from tests.benchmarks.exponents import SAMPLES, marks, measure
from tests.benchmarks.scoreboard.chaotic import flows_of
from tests.benchmarks.scoreboard.tasks import HALVES, dated

_CYCLES = "sine", "van der pol", "rossler period 2", "2-torus", "uneven 2-torus"


def score_exponents(half="tuning", every=3):
    """Return {"half", "tasks", "notes"}, as `score` does. `every=1` takes all the flows."""
    tasks, notes = {}, []
    with xr_embed.set_options(workers=1, progress=False), threadpool_limits(1):
        try:
            flows = flows_of(half)[::every]
        except ModuleNotFoundError as reason:
            notes.append(f"flows: skipped, {reason}")
        else:
            tasks["flows, clean"] = _on_flows(flows, 0)
            tasks["flows, 5% noise"] = _on_flows(flows, 0.05)
        for name, values in _without_chaos(half).items():
            began = time.process_time()
            given = dated(values, None).embed.lyapunov().exponent.notnull()
            tasks[name] = {"wrongly given": given.mean().item(), "cpu": time.process_time() - began}
    return {"half": half, "tasks": tasks, "notes": notes}


def _on_flows(flows, noise):
    """Shares of all the flows; but cover and error are of those that got an exponent."""
    found = [measure(flow.orbit[:SAMPLES, :1], noise, seed) for seed, flow in enumerate(flows)]
    *measured, _, seconds = np.transpose(found)
    ratio, lower, upper = np.divide(measured, [flow.exponent for flow in flows])
    given, close, far_off = marks(ratio)
    shares = {
        "within 25%": close,
        "off twofold": far_off,
        "covered": ((lower <= 1) & (upper >= 1))[given],
        "declined": ~given,
    }
    figures = {name: each.mean() for name, each in shares.items()}
    figures |= {"median error": np.nanmedian(abs(ratio - 1)), "cpu": seconds.sum()}
    return {name: float(value) for name, value in figures.items()}


@cache
def _without_chaos(half):
    seed = 300 + 10 * HALVES.index(half)
    noises = {
        f"noise, {n:,} samples": np.array(
            [make(suite.generator(name, n, seed), n) for name, make in suite.STOCHASTIC.items()]
        )
        for n in (500, 3000)
    }
    cycles = [suite.orbit(name, 1500, (20, 70), seed + at) for name in _CYCLES for at in range(2)]
    noisy = [suite.noisy(0.05, suite.generator(seed, at), x) for at, x in enumerate(cycles)]
    return noises | {"cycles and tori": np.array(cycles + noisy)}

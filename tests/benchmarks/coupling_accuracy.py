"""Print how often the tests of coupling find an influence, in each direction.

python -m tests.benchmarks.coupling_accuracy [tuned held_back tail shared spans real grid]
"""

import sys
import time

import numpy as np
import xarray as xr

import xr_embed
from tests import coupled, networks
from tests.benchmarks.coupling_cases import HELD_BACK, TUNED, UNRELATED
from tests.benchmarks.dynamics_accuracy import row, table
from tests.coupled import drawn
from tests.real_data import real_file
from tests.real_records import exchange_rates

PAIRS, LEVEL, SEED = 200, 0.05, 100
CURRENCIES = ["USD", "JPY", "GBP", "CHF", "SEK", "NOK", "CAD", "AUD", "NZD", "PLN"]


def shares(da, other, given):
    """Of the pairs that are significant, by each method."""
    passed = (da.embed.transfer_entropy(other, given=given or None).p_value <= LEVEL).values
    if given:
        return f"{passed.mean():.1%}", ""
    # The p-value of `cross_map` is never below that one, so the other pairs need no surrogates.
    mapped = da[passed].embed.cross_map(other[passed], library_sizes=10**6, surrogates=19)
    return f"{passed.mean():.1%}", f"{(mapped.p_value <= LEVEL).sum().item() / PAIRS:.1%}"


def study(groups):
    for truth, cases in groups.items():
        table(truth.capitalize(), "`transfer_entropy`", "reversed", "`cross_map`", "reversed")
        for name, case in cases.items():
            first, second, *given = drawn(case.make, PAIRS, case.n, case.freq, SEED)
            forth, back = shares(second, first, given), shares(first, second, given)
            row(name, forth[0], back[0], forth[1], back[1])


def tuned():
    study(TUNED)


def held_back():
    study(HELD_BACK)


def false_alarms(name, da, other, pairs=slice(None)):
    found = []
    for estimator in ("auto", "gaussian"):
        p = da.embed.transfer_entropy(other, estimator=estimator).p_value.values[pairs]
        found += [f"{(p <= LEVEL).mean():.1%}", f"{(p <= 0.001).mean():.2%}", f"{p.min():.0g}"]
    row(name, *found)


def tail():
    """Of 10,000 unrelated pairs each."""
    table("Series", *["p up to 0.05", "0.001", "Least"] * 2)
    for name, case in UNRELATED.items():
        x, y = drawn(coupled.apart(case.make), 100, case.n, case.freq, SEED)
        false_alarms(name, x, y.rename(pair="driver"))


def shared():
    """All pairs of 25 series that share something at the same step."""
    table("Series", *["p up to 0.05", "0.001", "Least"] * 2)
    cases = {
        "portfolios' returns": (networks.portfolios, 2500, "B"),
        "a step": (coupled.stepping, 480, "MS"),
        "prices": (lambda *made: networks.with_factor(0)(*made).cumsum(axis=1), 1000, "B"),
    }
    for name, (make, n, freq) in cases.items():
        [x] = drawn(lambda *made, make=make: [make(*made)], 25, n, freq, SEED)
        false_alarms(name, x, x.rename(pair="driver"), ~np.eye(25, dtype=bool))


def spans():
    """Drivers that cover only the middle of a record of 80 years."""
    n, covers = 960, (0.25, 0.5, 0.9)
    cases = {
        "drives: linear": coupled.forced(),
        "drives: slow, and correlated": coupled.alike_and_slow(),
        "does not: slow, and correlated": coupled.alike_and_slow(0),
        "does not: correlated walks": coupled.correlated_walks,
        "does not: a shared season": coupled.seasonal(),
        "does not: a shared jump": coupled.apart(coupled.stepping),
    }
    table("Case", *(f"{each:.0%}{by}" for each in covers for by in ("", ", `cross_map`")))
    from_middle = xr.DataArray(abs(np.arange(n) - (n - 1) / 2), dims="time")
    for name, make in cases.items():
        driver, driven = drawn(make, PAIRS, n, seed=SEED)
        parts = (driver.where(from_middle < each * n / 2) for each in covers)
        row(name, *(share for part in parts for share in shares(driven, part, None)))


def real():
    indices = xr.load_dataset(real_file("XRO_indices_oras5.nc"))
    table("Link", "Bits", "Lag", "p", "p of `cross_map`")
    for driver, driven in [("WWV", "Nino34"), ("Nino34", "WWV")]:
        found = indices[driven].embed.transfer_entropy(indices[driver])
        mapped = indices[driven].embed.cross_map(indices[driver], surrogates=99)
        numbers = found.transfer_entropy, found.lag, found.p_value, mapped.p_value
        row(f"{driver} drives {driven}", *(f"{each.item():.2g}" for each in numbers))

    returns = np.log(exchange_rates().sel(currency=CURRENCIES)).diff("time")
    p = returns.embed.transfer_entropy(returns.rename(currency="driver")).p_value
    p = p.where(p.currency != p.driver)
    q = xr_embed.q_values(p)
    print(f"\n{returns.time.size} days of returns, {p.count().item()} pairs")
    print(f"p <= {LEVEL}: {(p <= LEVEL).sum().item()}; q <= {LEVEL}: {(q <= LEVEL).sum().item()}")
    print(q.to_series().nsmallest(3))


def grid():
    """Niño 3.4 against every cell, on one thread."""
    sst = xr.load_dataset(real_file("kaplan_sst_pacific.nc")).sst
    box = (abs(sst.lat) < 5) & (sst.lon % 360 > 190) & (sst.lon % 360 < 240)
    index = sst.where(box).mean(["lat", "lon"])
    index.embed.transfer_entropy(sst[:, 0, 0])  # loads the kernels
    table("Driver", "Seconds", "Cells", "With q up to 0.05")
    for name, da, other in [("the index", sst, index), ("each cell", index, sst)]:
        with xr_embed.set_options(workers=1):
            start = time.process_time()
            p = da.embed.transfer_entropy(other).p_value
            seconds = time.process_time() - start
        row(name, f"{seconds:.1f}", p.count().item(), (xr_embed.q_values(p) <= LEVEL).sum().item())


if __name__ == "__main__":
    for part in (tuned, held_back, tail, shared, spans, real, grid):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()

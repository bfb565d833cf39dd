"""Print how well and how fast `network` finds known links, beside tigramite's PCMCI.

python -m tests.benchmarks.networks [tuned held_back speed real large]

PCMCI is told the true longest lag, and gets anomalies where there are seasons.
"""

import resource
import sys
import time

import numpy as np
import xarray as xr
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits
from tigramite.data_processing import DataFrame
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.pcmci import PCMCI

import xr_embed
from tests import networks as n
from tests.benchmarks.dynamics_accuracy import row, table
from tests.real_data import real_file

LEVEL, SEED, LAGS, MISSING = 0.05, 1000, 3, -999.0
SIZES = {5: 8, 10: 4, 20: 2, 50: 1}  # the networks of each


def threshold(x):
    return 3.0 * (x > 0.5)


def wave(x):
    return 2 * np.sin(2 * x)


def fold(x):
    return 2 * np.abs(x)


TUNED = {
    "linear": {},
    "half through squares": {"effects": (n.linear, np.square)},
    "half through bumps": {"effects": (n.linear, n.bump)},
    "half through tanh, which weakens them": {"effects": (n.linear, np.tanh)},
    "seasons with trends": {"seen": n.in_seasons_with_trends},
    "a common factor": {"shocks": n.with_factor(0)},
    "a common factor with memory": {"shocks": n.with_factor(0.6)},
    "10% gaps": {"seen": n.with_gaps},
}
HELD_BACK = {
    "feedback": {"feedback": True},
    "through thresholds, waves and folds": {"effects": (n.linear, threshold, wave, fold)},
    "heavy tails": {"shocks": lambda rng, shape: rng.standard_t(3, shape) / np.sqrt(3)},
    "outages of a fifth": {"seen": n.with_outages},
    "two hidden signals in the measurements": {"seen": n.with_two_signals},
}


def pcmci(panel, lags=LAGS):
    """By node and driver: the least p-value of its lags, with Bonferroni's correction."""
    values = panel.transpose("time", ...).fillna(MISSING).values
    search = PCMCI(DataFrame(values, missing_flag=MISSING), ParCorr())
    chances = search.run_pcmci(tau_min=1, tau_max=lags, pc_alpha=LEVEL)["p_matrix"]
    return np.minimum(lags * chances[..., 1:].min(axis=2), 1).T


def ours(panel, estimator="auto"):
    return panel.embed.network(panel.dims[0], estimator=estimator).p_value.values


def discoveries(p):
    tests = xr.DataArray(np.where(np.eye(len(p)), np.nan, p))
    return xr_embed.q_values(tests).values <= LEVEL


def scores(method, networks):
    chances = [method(each.panel) for each in networks]
    pairs = [~np.eye(len(p), dtype=bool) for p in chances]

    def joined(arrays):
        return np.concatenate([each[tested] for each, tested in zip(arrays, pairs, strict=True)])

    p, passed = joined(chances), joined(map(discoveries, chances))
    is_link = joined(each.lags > 0 for each in networks)
    is_linear = joined(each.is_linear for each in networks)
    is_large = joined(np.full(each.shape, len(each) >= 10) for each in pairs)
    ranked = is_link[np.argsort(p, kind="stable")]
    within = np.cumsum(~ranked) <= LEVEL * (1 + np.arange(len(p)))
    shares = [
        passed[is_linear].mean(),
        passed[is_link & ~is_linear].mean() if (is_link & ~is_linear).any() else None,
        passed[~is_link & is_large].mean(),
        (~is_link[passed]).mean(),
        np.cumsum(ranked)[within].max(initial=0) / is_link.sum(),
    ]
    shown = ["" if each is None else f"{100 * each:.1f}" for each in shares]
    return [*shown, f"{roc_auc_score(is_link, -p):.3f}"]


def study(kinds):
    """Both go by a false discovery rate of 5%: as stated, and then as it truly is."""
    columns = "Linear", "Nonlinear", "False, of absent", "False, of found", "At a true 5%", "ROC"
    table("Kind", *columns)
    for name, kind in kinds.items():
        networks = [
            n.generated(SEED + 100 * size + number, size, **kind)
            for size, count in SIZES.items()
            for number in range(count)
        ]

        def theirs(panel, has_seasons="seasons" in name):
            return pcmci(panel.embed.anomalies(detrend=1) if has_seasons else panel)

        both = zip(scores(ours, networks), scores(theirs, networks), strict=True)
        row(name, *(f"{one} ({other})" if one else "" for one, other in both))


def tuned():
    study(TUNED)


def held_back():
    study(HELD_BACK)


def seconds(call, *arguments):
    start = time.process_time()
    call(*arguments)
    return time.process_time() - start


def speed():
    table("Series", "PCMCI, lags to 3", "to 12", "`network`, to 12", '`"gaussian"`')
    for size in (5, 20):
        panel = n.generated(SEED, size).panel
        calls = [(pcmci, LAGS, 2), (pcmci, 12, 1), (ours, "auto", 6), (ours, "gaussian", 6)]
        times = (min(seconds(f, panel, each) for _ in range(tries)) for f, each, tries in calls)
        row(size, *(f"{each:.3g} s" for each in times))


def real():
    panel = xr.load_dataset(real_file("XRO_indices_oras5.nc")).to_dataarray("index")
    names, p, theirs = panel["index"].values, ours(panel), pcmci(panel)
    table("Link", "`network`", "PCMCI")
    for pair in map(tuple, np.argwhere(discoveries(p) | discoveries(theirs))):
        shown = (f"{each[pair]:.1g}" + " *" * int(discoveries(each)[pair]) for each in (p, theirs))
        row(f"{names[pair[1]]} drives {names[pair[0]]}", *shown)


def large():
    panel = n.generated(SEED, 200, 2500, seen=n.in_seasons_with_trends).panel
    took, peak = seconds(ours, panel), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"\n200 series of 2,500 samples: {took:.0f} s, and {peak:.0f} MiB for the process")


if __name__ == "__main__":
    with xr_embed.set_options(workers=1), threadpool_limits(1):
        for part in (tuned, held_back, speed, real, large):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()

"""Print the accuracy figures of the pages on dimensions and surrogates.

    python -m tests.benchmarks.dynamics_accuracy [classics systems refusals rejections]

No rule was chosen on these seeds, and no threshold on the systems marked as held out.
"""

import sys

import numpy as np

import xr_embed
from tests import suite
from tests.benchmarks import known_dynamics as known
from tests.benchmarks.job import batch

SEEDS = range(100, 103)


def table(*columns):
    print(f"\n| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def dimensions_of(values, **settings):
    return batch(np.array(values)).embed.correlation_dimension(**settings).dimension.values


def spread(values, digits):
    if np.isnan(values).all():
        return "none"
    low, middle, high = (f"{each:.{digits}f}" for each in np.nanquantile(values, [0, 0.5, 1]))
    missing = f", {np.isnan(values).sum()} NaN" if np.isnan(values).any() else ""
    return f"{middle} ({low} to {high}{missing})"


def classic_stretches(count, n=10_000):
    """Each system's name, successive stretches of one orbit, and its time step."""
    systems, size = xr_embed.systems, {"n": count * n, "transient": 2_000_000}
    for name, orbit, dt in [
        ("logistic", systems.logistic(**size), 1),
        ("Hénon", systems.henon(**size).sel(component="x"), 1),
        ("Lorenz", systems.lorenz(**size).sel(component="x"), 0.01),
        ("Rössler", systems.rossler(**size).sel(component="x"), 0.1),
        ("Mackey-Glass", systems.mackey_glass(**size), 1),
    ]:
        yield name, orbit.values.reshape(count, n), dt


def classics():
    table("System", "Dimension")
    for name, stretches, _ in classic_stretches(20):
        row(name, spread(dimensions_of(stretches), 2))


def errors(names, n, samplings, noise):
    dimensions = []
    for name in names:
        for per_cycle in samplings:
            rng = suite.generator(name, per_cycle)
            values = [suite.noisy(noise, rng, known.series(name, n, per_cycle, s)) for s in SEEDS]
            dimensions += [*dimensions_of(values) - known.dimension(name)]
    return np.array(dimensions)


def systems():
    """How many series get a number, and the median and range of its error."""
    table("Series", "Systems", "Dimensions", "Error")
    for label, n, samplings, noise in [
        ("maps, 10,000 samples", 10_000, [1], 0),
        ("maps, 1,000 samples", 1000, [1], 0),
        ("maps, 10,000 samples, 2% noise", 10_000, [1], 0.02),
        ("flows, 10,000 samples", 10_000, [15, 60], 0),
        ("flows, 3,000 samples", 3000, [25], 0),
        ("flows, 10,000 samples, 2% noise", 10_000, [50], 0.02),
    ]:
        for group, members in [("used", known.USED_FOR_RULES), ("held out", known.HELD_OUT)]:
            names = [name for name in members if bool(members[name].cycle) == ("flows" in label)]
            found = errors(names, n, samplings, noise)
            given = found[~np.isnan(found)]
            row(label, f"{len(names)} {group}", f"{len(given)} of {len(found)}", spread(given, 2))


def _both(values, **settings):
    exponents = batch(np.array(values)).embed.lyapunov(**settings).exponent.values
    return exponents, dimensions_of(values, **settings)


def refusals():
    """How many series that are not chaotic get a number."""
    table("Series", "d", "Count", "Exponents", "Dimensions")
    noise = [
        [
            make(suite.generator(name, n, s), n)
            for name, make in suite.STOCHASTIC.items()
            for s in SEEDS
        ]
        for n in (500, 3000)
    ]
    for d in (None, 2, 4):
        found = np.hstack([_both(values, d=d) for values in noise])
        row("stochastic", d, found.shape[1], *np.isfinite(found).sum(axis=1))
    for name in ("sine", "van der pol", "rossler period 2", "2-torus", "uneven 2-torus"):
        exponent, dimension = _both(
            [suite.orbit(name, 10_000, (20, 70), s) for s in range(100, 110)]
        )
        row(name, None, 10, np.isfinite(exponent).sum(), spread(dimension, 2))


def rejections(count=400, n=500):
    """The share of series that `nonlinearity` rejects at the 5% level."""
    red, henon = suite.autoregression(0.8), suite.SYSTEMS["henon"].make
    table("Series", "Rejected")
    for name, make in {
        "AR(1), 0.8": red,
        "AR(1), 0.8, a fifth missing": lambda r, n: np.where(r.random(n) < 0.2, np.nan, red(r, n)),
        **{name: suite.STOCHASTIC[name] for name in ("walk", "garch", "log-normal red")},
        "Hénon, 10% noise": lambda rng, n: suite.noisy(0.1, rng, henon(rng, n, 1)),
    }.items():
        rng = suite.generator(name, SEEDS[0])
        p = batch(np.array([make(rng, n) for _ in range(count)])).embed.nonlinearity().p_value
        row(name, f"{(p <= 0.05).mean().item():.1%}")


if __name__ == "__main__":
    for study in (classics, systems, refusals, rejections):
        if study.__name__ in sys.argv or len(sys.argv) == 1:
            study()

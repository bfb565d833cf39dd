"""One row per public method. The tests of what all methods share run over this table."""

import inspect

import numpy as np
import xarray as xr

import xr_embed


def power(da, exponent, pool=None, **axis):
    """A second array that is no copy of the first, and takes any axis, dtype and units with it."""
    return da.embed.anomalies(cycle=None, **axis) ** exponent


def network_of_powers(da, estimator, **axis):
    nodes = xr.concat(
        [power(da, 2, **axis), power(da, 3, **axis)], "node", coords="minimal", compat="override"
    )
    return type(da)(nodes).embed.network("node", given=da, estimator=estimator, **axis)


def rises(x):
    """A user's own measure, which needs no units and no unbroken record."""
    steps = np.diff(x, axis=0)
    return (np.count_nonzero(steps > 0) + 1) / (np.count_nonzero(np.isfinite(steps)) + 2)


def _vector_orders(vectors):
    return (vectors[:, 0] < vectors[:, -1]).mean(), len(vectors)


CALLS = {
    "acf": lambda da, **axis: da.embed.acf(12, **axis),
    "ami": lambda da, **axis: da.embed.ami(12, **axis),
    "ami-quantile": lambda da, **axis: da.embed.ami(12, estimator="quantile", **axis),
    "ami-kraskov": lambda da, **axis: da.embed.ami(3, estimator="kraskov", **axis),
    "anomalies": lambda da, **axis: da.embed.anomalies(detrend=1, **axis),
    "delay": lambda da, **axis: da.embed.delay(**axis),
    "delay-ami": lambda da, **axis: da.embed.delay("ami", **axis),
    "delay-acf": lambda da, **axis: da.embed.delay("acf", **axis),
    "delay_vectors": lambda da, **axis: da.embed.delay_vectors(2, 3, **axis),
    "delay_vectors-per-series": lambda da, **axis: da.embed.delay_vectors(
        da.embed.delay(**axis), 3, **axis
    ).drop_vars("lag", errors="ignore"),
    "delay_vectors-uneven": lambda da, **axis: da.embed.delay_vectors(lags=[0, 4, 1], **axis),
    "delay_vectors-own-lags": lambda da, **axis: da.embed.delay_vectors(
        lags=xr.DataArray([0.0, 1, 3], dims="dim"), **axis
    ),
    "select_lags": lambda da, **axis: da.embed.select_lags(max_lag=4, **axis),
    "fnn": lambda da, **axis: da.embed.fnn(max_d=4, **axis),
    "sampled_fnn": lambda da, **axis: da.embed.sampled_fnn(2, 3, size=50, **axis),
    "estimate": lambda da, **axis: da.embed.estimate(**axis),
    "cao": lambda da, **axis: da.embed.cao(max_d=4, **axis),
    "surrogates": lambda da, **axis: da.embed.surrogates(2, **axis),
    "surrogates-fourier": lambda da, **axis: da.embed.surrogates(2, kind="fourier", **axis),
    "cross_map": lambda da, **axis: da.embed.cross_map(
        da, lag=-1, library_sizes=[20, 500], samples=2, surrogates=3, **axis
    ),
    "lyapunov": lambda da, **axis: da.embed.lyapunov(**axis),
    "lyapunov-spectrum": lambda da, **axis: da.embed.lyapunov(spectrum=True, **axis).drop_vars(
        "kaplan_yorke"
    ),
    "lyapunov-given": lambda da, **axis: da.embed.lyapunov(1, 2, **axis),
    "correlation_dimension": lambda da, **axis: da.embed.correlation_dimension(**axis),
    "correlation_dimension-given": lambda da, **axis: da.embed.correlation_dimension(1, 2, **axis),
    "nonlinearity": lambda da, **axis: da.embed.nonlinearity(4, **axis),
    "nonlinearity-own": lambda da, **axis: da.embed.nonlinearity(4, statistic=rises, **axis),
    "apply": lambda da, **axis: da.embed.apply(rises, **axis),
    "apply-vectors": lambda da, **axis: da.embed.apply(
        _vector_orders, outputs=["rising", "rows"], tau=1, d=2, **axis
    ),
    "transfer_entropy": lambda da, **axis: da.embed.transfer_entropy(power(da, 3, **axis), **axis),
    "transfer_entropy-gaussian": lambda da, **axis: da.embed.transfer_entropy(
        power(da, 3, **axis), d=1, given=power(da, 2, **axis), estimator="gaussian", **axis
    ),
    "transfer_entropy-kraskov": lambda da, **axis: da.embed.transfer_entropy(
        power(da, 3, **axis), d=1, estimator="kraskov", lag=2, surrogates=3, **axis
    ),
    "network": lambda da, **axis: network_of_powers(da, "auto", **axis),
    "network-gaussian": lambda da, **axis: network_of_powers(da, "gaussian", **axis),
    "permutation_entropy": lambda da, **axis: da.embed.permutation_entropy(**axis),
    "sample_entropy": lambda da, **axis: da.embed.sample_entropy(**axis),
    "recurrence": lambda da, **axis: da.embed.recurrence(**axis),
    "local_dimension": lambda da, **axis: da.embed.local_dimension(quantile=0.9, **axis),
    "analogues": lambda da, **axis: da.embed.analogues(3, **axis).drop_vars("analogue"),
    "modes": lambda da, **axis: da.embed.modes(3, d=12, **axis),
    "denoise": lambda da, **axis: da.embed.denoise(**axis),
    "fill": lambda da, **axis: da.embed.fill(**axis),
    "forecast": lambda da, **axis: da.embed.forecast(3, **axis),
    "hindcast": lambda da, **axis: da.embed.hindcast(2, **axis),
    "hindcast-members": lambda da, **axis: da.embed.hindcast(
        2, average=2, quantiles=[0.1, 0.5], members=3, **axis
    ),
    "hindcast-simplex": lambda da, **axis: da.embed.hindcast(2, model="simplex", **axis),
    "hindcast-kernel": lambda da, **axis: da.embed.hindcast(2, model="kernel", **axis),
    "hindcast-lags": lambda da, **axis: da.embed.hindcast(
        2, model="linear", lags=[1, 5], **axis
    ).drop_vars("tau"),
    "hindcast-predictors": lambda da, **axis: da.embed.hindcast(2, predictors=da, **axis),
    "hindcast-rolling": lambda da, **axis: da.embed.hindcast(
        library=100, model="linear", d=2, coefficients=True, **axis
    ),
    "skill": lambda da, **axis: da.embed.skill(2, **axis),
    "skill-categories": lambda da, **axis: da.embed.skill(categories=3, **axis),
    "skill-several": lambda da, **axis: da.embed.skill(
        model={"own": "linear", "plain": "mean"}, tau=1, d=1, **axis
    ),
    "skill-smap": lambda da, **axis: da.embed.skill(model="smap", library="fixed", **axis),
}


def views(da):
    """Three variables made of each series. Lazy ones come in a chunk each."""
    stacked = xr.concat([da, -2 * da.shift(time=1), da + da.shift(time=1)], "view")
    return stacked.assign_coords(view=["now", "before", "sum"])


def halves(da):
    """Two runs made of each series."""
    early = xr.DataArray(np.arange(da.sizes["time"]) < da.sizes["time"] // 2, dims="time")
    return xr.concat([da.where(early), da.where(~early)], "run")


def _together(call, spread, keywords):
    return lambda da: call(spread(da), **keywords)


# Every row again, in each of these ways that its method takes.
_WAYS = {
    "state": (views, {"state": "view"}),
    "pool": (halves, {"pool": "run"}),
    "all": (lambda da: views(halves(da)), {"state": "view", "components": 2, "pool": "run"}),
}
TOGETHER = {
    f"{name}-{way}": _together(call, spread, keywords)
    for name, call in CALLS.items()
    for way, (spread, keywords) in _WAYS.items()
    if keywords.keys() <= inspect.signature(getattr(xr_embed, name.split("-")[0])).parameters.keys()
    and not name.endswith("-given")
}


def blank_outputs(result):
    """Name the variables without a finite value, on which a test would compare NaN with NaN."""
    reported = result.drop_vars("theta", errors="ignore")  # only an S-map has one
    return [name for name, variable in reported.items() if not np.isfinite(variable).any()]

"""How many ways a state can evolve, and how long it lasts: local dimension and extremal index."""

import math
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

import xarray as xr

from xr_embed.analyses.analogues import analogues
from xr_embed.analyses.declaration import declared
from xr_embed.analyses.keywords import documented
from xr_embed.kernels.measures.exceedances import FEWEST_EXCEEDANCES, count_exceedances
from xr_embed.mapping import checks
from xr_embed.mapping.blocks import Array
from xr_embed.mapping.joint import Components
from xr_embed.mapping.metadata import EMBEDDING, Output, status_output
from xr_embed.mapping.time.axis import Span, Step
from xr_embed.mapping.weighing import StateDims, Weights
from xr_embed.mapping.whole_record import WholeRecord

_MOST_SAMPLES = 500_000  # the time grows as the square


@declared(
    "extremal_index",
    beside=("dimension",),
    headlines=("dimension", "status"),
    summarised=("dimension", "extremal_index"),
    keeps_time=True,
)
@documented(analogues)
def local_dimension(
    da: xr.DataArray,
    tau: Span | xr.DataArray | None = None,
    d: int | xr.DataArray | None = None,
    *,
    quantile: float = 0.98,
    state: StateDims | None = None,
    weights: Weights = None,
    components: Components = None,
    dim: Hashable | None = None,
    step: Step = None,
) -> xr.Dataset:
    """The local dimension and the extremal index of the state at each time.

    With g = -ln(distance) to every other state and u the `quantile` of g, the dimension is
    1 / mean(g - u) over the exceedances g > u. The extremal index is Süveges' estimate from the
    waits between them: near 1 if the system passes by at once, and about 1 / n if it stays for n
    samples. Noise has both too, so compare them with those of `surrogates`.

    Parameters
    ----------
    quantile : float
        The share of states that are not close. At least 5 must be left.

    Returns
    -------
    Dataset
        `dimension` and `extremal_index` over time; `status`; and the `tau` and `d` used.

    References
    ----------
    Faranda, Messori and Yiou (2017), Scientific Reports 7, 41278.
    Süveges (2007), Extremes 10, 41.

    Examples
    --------
    >>> found = xr_embed.systems.henon(5000).embed.local_dimension(state="component", weights=1)
    >>> found.dimension.mean().round(2).item()
    1.35
    """
    record = WholeRecord(da, dim, step, state=state, weights=weights, components=components)
    record.check_length("the local dimension", _MOST_SAMPLES)
    quantile = checks.number("quantile", quantile, above=0, below=1)
    settings = record.embedding(tau, d, None)
    _check_quantile(quantile, record, settings["tau"], settings["d"])
    if settings["tau"] is None and isinstance(settings["d"], int) and settings["d"] == 1:
        settings["tau"] = 1  # a single delay has no use for one
    del settings["theiler"]
    outputs = {
        "dimension": Output("local dimension", (record.dim,)),
        "extremal_index": Output("extremal index", (record.dim,)),
        "status": status_output("why there is no local dimension"),
    }
    return record.map_signals(
        partial(_local_dimension, quantile=quantile),
        outputs | EMBEDDING,
        per_series=settings,
        parameters={"quantile": quantile},
        weight=4,
    )


def _check_quantile(quantile: float, record: WholeRecord, tau: object, d: object) -> None:
    span = tau * (d - 1) if isinstance(tau, int) and isinstance(d, int) else 0
    states = min(len(record.axis.slots), max(record.axis.size - span, 0))
    count = max(count_exceedances(states, quantile)[0], 0)
    if count < FEWEST_EXCEEDANCES:
        highest = math.floor(1000 * (1 - FEWEST_EXCEEDANCES / max(states - 1, 1))) / 1000
        lower = f"a quantile of {highest:g} at most, or " if highest >= 0.5 else ""
        raise ValueError(
            f"quantile={quantile} leaves {count} of the {states:,} states, which is too few: a "
            f"dimension needs {FEWEST_EXCEEDANCES}; give {lower}a longer record"
        )
    if count + 1 >= states:
        raise ValueError(f"quantile={quantile} takes every state as close; give one like 0.98")


def _local_dimension(*batch: Any, **settings: Any) -> Mapping[str, Array]:
    from xr_embed.kernels.measures.local_dimension import local_dimension

    return local_dimension(*batch, **settings)

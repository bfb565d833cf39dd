"""Who drives whom, in words."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from xr_embed.fronts import links
from xr_embed.fronts.cli.tables import PASSING, spread
from xr_embed.fronts.plots import labels

_MOST_LINKS = 12


def influence(result: xr.Dataset) -> Iterator[str]:
    """The pairs that pass the false discovery rate, strongest first."""
    found = links.links_of(result)
    strength = found.strength
    if not strength.count():
        return
    if not found.is_tested:
        yield f"{labels.heading(strength)}: {spread(strength.values, '.3g')}"
        yield "that alone does not show which drives which; test it with --surrogates 99"
        return
    passed = np.flatnonzero(found.passed.transpose(*strength.dims))
    drivers, drivens = (each.values.ravel() for each in found.sides())
    given = links.beyond(strength)
    if strength.size == 1:
        verdict = "" if len(passed) else "no evidence that "
        yield f"{verdict}{drivers[0]} drives {drivens[0]}{given}: {_evidence(found, 0)}"
        return
    tests = int(found.table["p_value"].count())
    yield f"{len(passed):,} of {tests:,} pairs pass with {PASSING}{given}"
    strongest = passed[np.argsort(-strength.values.ravel()[passed], kind="stable")]
    for pair in strongest[:_MOST_LINKS]:
        yield f"{drivers[pair]} drives {drivens[pair]}: {_evidence(found, pair)}"
    if len(passed) > _MOST_LINKS:
        yield f"and {len(passed) - _MOST_LINKS:,} weaker ones"


def _evidence(found: links.Links, pair: int) -> str:
    table = found.table.transpose(*found.strength.dims)
    at = {name: float(each.values.ravel()[pair]) for name, each in table.items()}
    size = at[found.measure]
    parts = [f"correlation {size:.2f}" if found.measure == "corr" else f"{size:.3g} bits"]
    if "lag" in at:
        parts.append(f"lag {labels.span(at['lag'], found.strength)}")
    is_alone = at["q_value"] == at["p_value"] and found.strength.size == 1
    return ", ".join([*parts, f"{'p' if is_alone else 'q'} = {at['q_value']:.2g}"])

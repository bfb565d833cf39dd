"""Who drives whom, in words."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from xr_embed.analyses.network import DRIVER
from xr_embed.fronts import links
from xr_embed.fronts.cli.tables import PASSING, spread
from xr_embed.fronts.plots import labels
from xr_embed.kernels import Floats
from xr_embed.wording import counted

_MOST_LINKS = 12


def influence(result: xr.Dataset) -> Iterator[str]:
    """The pairs that pass the false discovery rate, strongest first."""
    found = links.links_of(result)
    yield from _passing(found)
    if found.given_too:
        dims = links.panel_dims(found.strength)
        yield f"no test of {counted(found.given_too, 'pair')} whose driver is also given"
        command = f"xr-embed network --nodes {dims[1] if dims else 'variable'}"
        yield f"to test each pair given all the other series, use {command}"


def direct_links(result: xr.Dataset) -> Iterator[str]:
    """A network's links, strongest first. Of several networks, the commonest links."""
    found = links.links_of(result)
    nodes = links.nodes_of(found.strength)
    names: list[str] = found.table[nodes].values.tolist()
    if result[nodes].dtype.kind in "iuf":
        names = [f"{nodes} {name}" if name[-1].isdigit() else name for name in names]
    table = found.table.assign(sign=found.sign).drop_vars("status")
    # By network, driver and driven.
    values = {
        str(name): each.transpose(..., DRIVER, nodes).values.reshape(-1, len(names), len(names))
        for name, each in table.items()
    }
    if found.tests:
        yield from _listed_links(found, values, names)
    if given := [name for name in names if name in links.given_names(found.strength)]:
        yield f"a node that is also given can drive nothing: leave {_few(given)} out of --given"
    if idle := [names[at] for at in links.without_result(found)]:
        yield f"no result for {_few(idle)}; see status"


def _few(names: list[str]) -> str:
    more = len(names) - _MOST_LINKS
    return ", ".join(names[:_MOST_LINKS]) + f" and {more:,} more" * (more > 0)


def _listed_links(found: links.Links, values: dict[str, Floats], names: list[str]) -> Iterator[str]:
    passed = values["link"] == 1
    tested, counts = np.isfinite(values["p_value"]).sum(axis=0), passed.sum(axis=0)
    is_one = len(passed) == 1
    family = "" if is_one else " within each network"
    yield (
        f"{counts.sum():,} of {found.tests:,} pairs are direct links, with q <= {found.level:g}"
        f"{family}{links.beyond(found.strength)}"
    )
    bits = np.where(passed, values["transfer_entropy"], 0).sum(axis=0)
    pairs = sorted(map(tuple, np.argwhere(counts)), key=lambda pair: (-counts[pair], -bits[pair]))
    for driver, driven in pairs[:_MOST_LINKS]:
        where = passed[:, driver, driven]
        at = {
            name: float(np.quantile(each[where, driver, driven], 0.5, method="lower"))
            for name, each in values.items()
        }
        form = f"partial correlation {at['strength']:+.2f}" if at["sign"] else "nonlinear"
        size = f"{at['transfer_entropy']:.3g} bits, lag {labels.span(at['lag'], found.strength)}"
        link = f"{names[driver]} drives {names[driven]}"
        if is_one:
            yield f"{link}: {size}, {form}, q = {at['q_value']:.2g}"
        else:
            yield f"{link} in {where.sum():,} of {tested[driver, driven]:,}: median {size}, {form}"
    if len(pairs) > _MOST_LINKS:
        yield f"and {len(pairs) - _MOST_LINKS:,} more in the result"
    together = np.nan_to_num(values["same_step"][0])
    if is_one and together.any():
        one, other = np.unravel_index(abs(together).argmax(), together.shape)
        yield (
            f"within one step, which has no direction, {names[one]} and {names[other]} "
            f"correlate most: {together[one, other]:+.2f}"
        )


def _passing(found: links.Links) -> Iterator[str]:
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
    yield f"{len(passed):,} of {found.tests:,} pairs pass with {PASSING}{given}"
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

"""The search's second pass: the groups within a query's limit, measured and ranked exactly."""

import numpy as np

from xr_embed.kernels import Floats, Ints
from xr_embed.kernels.base.bits import ONE, Word, as_word, first_one
from xr_embed.kernels.base.jit import helper
from xr_embed.kernels.base.lanes import WIDTH, load, splat, store
from xr_embed.kernels.search.packet import HOLDER, LIMIT, TIE, Packet, Progress, first_rank, hopeful
from xr_embed.kernels.search.request import Neighbours, bar, extend
from xr_embed.kernels.search.sketch import Sketch

_FAR = float(np.finfo(np.float64).max)  # any real distance is within it, and no infinite one


@helper
def measure_groups(
    sketch: Sketch,
    packet: Packet,
    progress: Progress,
    library: Floats,
    queries: Floats,
    spans: Floats,
    groups: int,
    allowance: int,
    chebyshev: bool,
) -> int:
    """Return what is left of the `allowance` of groups to measure, and stop below 0.

    Exact ties take none of it, since float64 would not part them either.
    """
    bounds, minima, begins, chosen, best, holders, exact = progress
    row = np.uint64(packet.row)
    unit, exact_below = sketch.unit[row], sketch.exact_below[row]
    for m in range(packet.dimensions):
        slot, column = m * packet.per_dimension, m * packet.variables * WIDTH
        limit, count = load(bounds, slot + LIMIT), 0
        for group in range(groups):  # write to the list in any case, so as not to branch
            chosen[np.uint64(count)] = group
            count += as_word(load(minima, group * packet.per_group + column) <= limit) != 0

        for entry in range(count):
            begin = begins[np.uint64(chosen[entry])]
            least = load(minima, chosen[entry] * packet.per_group + column)
            lanes = hopeful(least, spans[row, np.uint64(begin), 0], bounds, slot)
            while lanes and allowance >= 0:
                lane = first_one(lanes)
                lanes &= lanes - ONE
                own_at, top = packet.asking + lane, first_rank(packet, m, lane)
                worst = top + np.uint64(packet.k - 1)
                reach = min(bounds[np.uint64(slot + LIMIT + lane)] * unit, _FAR)
                now = queries.flat[np.uint64(own_at + packet.time)]
                barred_from, barred_to = splat(now - packet.before), splat(now + packet.after)
                for block in range(begin, min(begin + packet.group_size, packet.blocks)):
                    at = packet.first + block * packet.stride
                    distance = bar(load(library, at + packet.time), barred_from, barred_to)
                    for c in range(0, (packet.lowest + m * packet.variables) * WIDTH, WIDTH):
                        own = splat(queries.flat[np.uint64(own_at + c)])
                        distance = extend(distance, own, load(library, at + c), chebyshev)
                    store(exact, 0, distance)
                    rivals = as_word(distance <= splat(min(reach, best[worst])))
                    while rivals:
                        rival = first_one(rivals)
                        rivals &= rivals - ONE
                        sample = library.flat[np.uint64(at + packet.time + rival)]
                        _insert(exact[np.uint64(rival)], sample, best, holders, top, worst)
                if best[worst] < exact_below:
                    bounds[np.uint64(slot + TIE + lane)] = best[worst] / unit
                    bounds[np.uint64(slot + HOLDER + lane)] = holders[worst]
                else:
                    allowance -= 1
    return allowance


@helper
def _insert(
    distance: float, sample: float, best: Floats, holders: Floats, top: Word, worst: Word
) -> None:
    """A tie goes to the earlier sample. The loser ends in the spare rank after the worst."""
    place = worst + ONE
    while place > top:
        held, holder = best[place - ONE], holders[place - ONE]
        if not (distance < held) | ((distance == held) & (sample < holder)):
            break
        best[place], holders[place] = held, holder
        place -= ONE
    best[place], holders[place] = distance, sample


@helper
def report(
    packet: Packet,
    progress: Progress,
    queries: Floats,
    lanes: int,
    places: Ints,
    first_column: int,
    found: Neighbours,
    chebyshev: bool,
) -> None:
    row = np.uint64(packet.row)
    for lane in range(lanes):
        now = queries.flat[np.uint64(packet.asking + packet.time + lane)]
        place = np.uint64(places[row, np.uint64(int(now))])
        for m in range(packet.dimensions):
            for rank in range(packet.k):
                at = first_rank(packet, m, lane) + np.uint64(rank)
                distance = progress.best[at]
                if distance < np.inf:
                    entry = row, place, np.uint64(first_column + m), np.uint64(rank)
                    found.sample[entry] = progress.holders[at]
                    found.distance[entry] = distance if chebyshev else np.sqrt(distance)

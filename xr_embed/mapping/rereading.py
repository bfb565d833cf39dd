"""Reading a Dask array again after another result is ready, so that no chunk waits in memory.

`dask.graph_manipulation.bind` is meant for this, but after a rechunking or a slice its copy
still refers to the original chunks, which then all stay in memory.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import dask.array
import dask.core
from dask.base import clone_key, tokenize
from dask.highlevelgraph import HighLevelGraph


def read_after(array: Any, earlier: Any) -> Any:
    """A copy of `array` whose tasks all run anew, once the Delayed `earlier` is done."""
    source = dict(array.__dask_graph__().cull(set(dask.core.flatten(array.__dask_keys__()))))
    inputs = {key: list(dask.core.get_dependencies(source, key) - {key}) for key in source}
    seed = tokenize(earlier.key)
    # What is already in memory, such as a persisted chunk, is shared with the original.
    held = {key for key in source if not inputs[key] and not dask.core.istask(source[key])}
    graph: dict[Any, Any] = {}
    for key, task in source.items():
        if key in held:
            graph[key] = task
            graph[clone_key(key, seed)] = (_first, key, earlier.key)
        else:
            fresh = [clone_key(each, seed) for each in inputs[key]]
            run = partial(_run, {key: task}, inputs[key])
            graph[clone_key(key, seed)] = (run, *(fresh or [earlier.key]))
    name = clone_key(array.name, seed)
    layers = HighLevelGraph.from_collections(name, graph, [earlier])
    return dask.array.Array(layers, name, array.chunks, meta=array)


def _first(value: object, _earlier: object) -> object:
    return value


def _run(task: dict[Any, Any], names: Sequence[Any], *values: object) -> object:
    [key] = task
    given = {
        name: (partial(_first, value, None),) for name, value in zip(names, values, strict=False)
    }
    return dask.core.get(given | task, [key])[0]

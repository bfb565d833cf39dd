"""Score other forecasters on the tasks, and keep their scores beside this file.

    python -m tests.benchmarks.scoreboard.peers [PEER ...]

It needs the `scoreboard-peers` extra, and runs only what is missing or stale.
"""

import json
import platform
import re
import sys
from functools import cache, partial
from importlib.metadata import version
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from tests.benchmarks.scoreboard.catalogue import GROUPS, NoData, prepare
from tests.benchmarks.scoreboard.scores import assess
from tests.benchmarks.scoreboard.tasks import HALVES, LEVEL

_FOLDER = Path(__file__).parent / "peer_scores"
_MODEL = "amazon/chronos-2"
_LONGEST = 600  # samples for statsforecast's models, which are slow and soon forget


@cache
def _pipeline():
    import torch
    from chronos import Chronos2Pipeline

    torch.set_num_threads(1)
    return Chronos2Pipeline.from_pretrained(_MODEL, device_map="cpu")


def chronos(period, trial):
    """Each series on its own. The forecast is the median, which the package calls the mean."""
    levels = [0.5, round((1 - LEVEL) / 2, 6), round((1 + LEVEL) / 2, 6)]
    quantiles, _ = _pipeline().predict_quantiles(
        list(trial.past.astype(np.float32)), prediction_length=trial.leads, quantile_levels=levels
    )
    return np.moveaxis([each[0].numpy().astype(float) for each in quantiles], -1, 0)


def statistical(name, period, trial):
    """These take no gaps: inner ones are bridged by a line, and one at the end is forecast."""
    from statsforecast import models

    percent, answers = round(100 * LEVEL), []
    for row in trial.past:
        known = pd.Series(row).interpolate(limit_area="inside").dropna()
        leads = trial.leads + len(row) - 1 - int(known.index[-1])
        model = getattr(models, name)(season_length=period)
        found = model.forecast(known.to_numpy()[-_LONGEST:], leads, level=[percent])
        keys = "mean", f"lo-{percent}", f"hi-{percent}"
        answers.append([np.asarray(found[key], float)[-trial.leads :] for key in keys])
    return np.swapaxes(answers, 0, 1)


PEERS = {
    "Chronos-2": (chronos, ["chronos-forecasting", "torch", "transformers"]),
    "AutoETS": (partial(statistical, "AutoETS"), ["statsforecast"]),
    "Theta": (partial(statistical, "Theta"), ["statsforecast"]),
}


def kept_scores(peer):
    """By "half: task". Each has the fingerprint of its task, and says what made it."""
    path = _FOLDER / f"{peer}.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def _keep(peer, scores):
    lines = (json.dumps({key: scores[key]}, ensure_ascii=False)[1:-1] for key in sorted(scores))
    (_FOLDER / f"{peer}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def _processor():
    described = Path("/proc/cpuinfo")
    found = described.exists() and re.search(r"model name\s*: (.*)", described.read_text())
    return found[1] if found else platform.processor()


def update(peer):
    forecaster, packages = PEERS[peer]
    made_by = {"versions": {each: version(each) for each in packages}, "processor": _processor()}
    scores = kept_scores(peer)
    forecaster(1, prepare("awkward", "growth", "tuning").trials[0])  # loads, outside the timing
    for half, group in product(HALVES, GROUPS):
        for name in GROUPS[group]:
            key = f"{half}: {name}"
            try:
                task = prepare(group, name, half)
            except NoData as reason:
                print(f"{key}: skipped, {reason}")
                continue
            if task.suits_peers and scores.get(key, {}).get("fingerprint") != task.fingerprint():
                with threadpool_limits(1):
                    found = assess(task, partial(forecaster, task.period))
                found = {figure: float(f"{value:.5g}") for figure, value in found.items()}
                scores[key] = {"scores": found, "fingerprint": task.fingerprint(), **made_by}
                _keep(peer, scores)
                print(key, found, flush=True)


if __name__ == "__main__":
    for peer in sys.argv[1:] or PEERS:
        update(peer)

"""How often the rule for wild values takes a sample from noise that has none.

python -m tests.benchmarks.wild_values
"""

import numpy as np
import xarray as xr

import xr_embed

SERIES, SAMPLES = 100_000, 300


def main():
    rng, shape = np.random.default_rng(0), (SERIES, SAMPLES)
    print("| Noise | Series that lose a value |\n|---|--:|")
    for name, freedom in {"Gaussian": None, "t, 3": 3, "t, 2": 2, "Cauchy": 1}.items():
        noise = rng.standard_t(freedom, shape) if freedom else rng.normal(size=shape)
        found = xr_embed.anomalies(xr.DataArray(noise, dims=("series", "time")), cycle=None)
        print(f"| {name} | {found.isnull().any('time').mean().item():.3%} |")


if __name__ == "__main__":
    main()

"""How many ways are there to leave a state? The local dimension on Lorenz's attractor."""

import matplotlib.pyplot as plt
from _folder import output_folder, save_small

import xr_embed

folder = output_folder()
orbit = xr_embed.systems.lorenz(8000, dt=0.05)
local = orbit.embed.local_dimension(state="component", weights=1)
print(f"median dimension: {local['dimension'].median().item():.1f}")
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
x, z = orbit.sel(component="x"), orbit.sel(component="z")
points = left.scatter(x, z, 3, local["dimension"], vmin=1, vmax=3)
figure.colorbar(points, label="local dimension", extend="both")
left.set(xlabel="x", ylabel="z", title="Lorenz's attractor")
xr_embed.plot(local, ax=right)
right.set(xlim=(1, 4), title="Its states, but for a few of higher dimension")
save_small(figure, folder / "local_dimension.png", dpi=80)

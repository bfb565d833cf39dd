"""What oscillates in the Niño 3.4 index?

Data: NOAA Climate Prediction Center, public domain.
"""

from _folder import output_folder
from _records import nino_34

import xr_embed

found = nino_34().embed.modes(4, d=60)
print(found[["variance", "period"]].to_dataframe().round(2))
xr_embed.plot(found).savefig(output_folder() / "modes.png", dpi=70)

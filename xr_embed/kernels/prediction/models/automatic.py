"""`model="auto"`, the default: a blend of these candidates."""

from xr_embed.kernels.prediction.models.baselines import (
    Autoregression,
    Climatology,
    Mean,
    Persistence,
)
from xr_embed.kernels.prediction.models.blend import Blend, Candidate
from xr_embed.kernels.prediction.models.ridge import JointRidge, Ridge, SparseRidge
from xr_embed.kernels.prediction.models.searched import BestStateSpace, ClearMap
from xr_embed.kernels.prediction.models.smoothers import Decay, Drift, Halfway, Level

AUTO = Blend(
    "auto",
    [
        Candidate(BestStateSpace("joint_state_space", is_joint=True)),
        Candidate(BestStateSpace("state_space")),
        Candidate(Persistence()),
        Candidate(Mean()),
        Candidate(Climatology(), prior=2.0),  # the safest where few errors are known
        Candidate(Autoregression()),
        Candidate(Decay()),
        Candidate(Level()),
        Candidate(Drift()),
        Candidate(Halfway(Climatology(), Level())),
        Candidate(Halfway(Persistence(), Autoregression())),
        Candidate(Ridge()),
        Candidate(JointRidge()),
        Candidate(SparseRidge()),
    ],
    maps=[ClearMap("kernel"), ClearMap("joint_kernel", is_joint=True)],
)

"""`model="auto"`, the default: a blend of these candidates."""

from xr_embed.kernels.prediction.fitting.filters import Slope
from xr_embed.kernels.prediction.models.baselines import (
    Autoregression,
    Climatology,
    Persistence,
    Trend,
)
from xr_embed.kernels.prediction.models.blend import Blend, Candidate
from xr_embed.kernels.prediction.models.ridge import (
    JointAutoregression,
    JointRidge,
    MovingRidge,
    Ridge,
    SparseRidge,
)
from xr_embed.kernels.prediction.models.searched import BestStateSpace, ClearMap
from xr_embed.kernels.prediction.models.smoothers import Decay, Logarithmic, Smoothing

AUTO = Blend(
    "auto",
    [
        Candidate(BestStateSpace("joint_state_space", is_joint=True)),
        Candidate(BestStateSpace("state_space")),
        Candidate(Persistence()),
        Candidate(
            Climatology(), prior=3.0
        ),  # with the decay, the safest where few errors are known
        Candidate(Trend(), prior=0.5),
        Candidate(Autoregression()),
        Candidate(Decay(), prior=3.0),
        Candidate(Smoothing("smoothing", Slope.ANY), prior=2.0),
        Candidate(Smoothing("local_trend", Slope.BENDING)),
        Candidate(Logarithmic(Smoothing("smoothing", Slope.ANY)), prior=2.0),
        Candidate(Logarithmic(Smoothing("drift", Slope.STEADY)), prior=4.0),
        Candidate(Ridge()),
        Candidate(MovingRidge()),
        Candidate(JointRidge()),
        Candidate(SparseRidge()),
        Candidate(JointAutoregression()),
    ],
    maps=[ClearMap("kernel"), ClearMap("joint_kernel", is_joint=True)],
)

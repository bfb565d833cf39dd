"""Phase-space reconstruction for xarray. Importing this package registers `DataArray.embed`."""

from xr_embed import systems
from xr_embed.analyses.analogues import analogues
from xr_embed.analyses.anomalies import anomalies
from xr_embed.analyses.cross_map import cross_map
from xr_embed.analyses.delay import acf, ami, delay
from xr_embed.analyses.dimension import cao, fnn, sampled_fnn
from xr_embed.analyses.discoveries import q_values
from xr_embed.analyses.entropy import permutation_entropy, sample_entropy
from xr_embed.analyses.estimate import estimate
from xr_embed.analyses.explain import explain
from xr_embed.analyses.forecast import forecast, hindcast, skill
from xr_embed.analyses.invariants import correlation_dimension, lyapunov
from xr_embed.analyses.local_dimension import local_dimension
from xr_embed.analyses.modes import modes
from xr_embed.analyses.recurrence import recurrence
from xr_embed.analyses.surrogates import nonlinearity, surrogates
from xr_embed.analyses.transfer_entropy import transfer_entropy
from xr_embed.analyses.vectors import delay_vectors
from xr_embed.fronts.accessor import EmbedAccessor
from xr_embed.fronts.archives.opening import open_archive
from xr_embed.fronts.flags import as_words
from xr_embed.fronts.plots.results import plot
from xr_embed.fronts.rolling import Rolling, rolling
from xr_embed.mapping.options import set_options
from xr_embed.version import __version__

__all__ = [
    "EmbedAccessor",
    "Rolling",
    "__version__",
    "acf",
    "ami",
    "analogues",
    "anomalies",
    "as_words",
    "cao",
    "correlation_dimension",
    "cross_map",
    "delay",
    "delay_vectors",
    "estimate",
    "explain",
    "fnn",
    "forecast",
    "hindcast",
    "local_dimension",
    "lyapunov",
    "modes",
    "nonlinearity",
    "open_archive",
    "permutation_entropy",
    "plot",
    "q_values",
    "recurrence",
    "rolling",
    "sample_entropy",
    "sampled_fnn",
    "set_options",
    "skill",
    "surrogates",
    "systems",
    "transfer_entropy",
]

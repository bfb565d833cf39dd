"""Phase-space reconstruction for xarray. Importing this package registers `DataArray.embed`."""

import typing as _typing

from xr_embed import systems as systems
from xr_embed.analyses.multiple_testing import q_values as q_values
from xr_embed.fronts import accessor as _accessor
from xr_embed.fronts.accessor import *  # noqa: F403  # the accessor, and its methods as functions
from xr_embed.fronts.archives.opening import open_archive as open_archive
from xr_embed.fronts.flags import as_words as as_words
from xr_embed.fronts.plots.results import plot as plot
from xr_embed.fronts.rolling import Rolling as Rolling
from xr_embed.mapping.options import set_options as set_options
from xr_embed.version import __version__ as __version__

if not _typing.TYPE_CHECKING:  # which cannot read a computed list
    __all__ = ["Rolling", "__version__", "as_words", "open_archive", "plot", "q_values"]
    __all__ += ["set_options", "systems", *_accessor.__all__]

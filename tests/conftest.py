import sys

import pytest


@pytest.fixture(autouse=True)
def one_signature_per_kernel():
    """A second one costs a second compilation, and unlocked writes to the cache can swap them."""
    yield
    kernels = getattr(sys.modules.get("xr_embed.kernels.base.jit"), "KERNELS", [])
    doubled = {each.__qualname__: each.signatures for each in kernels if len(each.overloads) > 1}
    kernels[:] = [each for each in kernels if each.__qualname__ not in doubled]  # blame one test
    assert not doubled

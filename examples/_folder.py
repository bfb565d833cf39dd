"""Where an example saves its files, and how it keeps its pictures small."""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image


def output_folder():
    """The folder named on the command line, or a new temporary one."""
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else tempfile.mkdtemp(prefix="xr_embed-"))
    folder.mkdir(parents=True, exist_ok=True)
    print(f"Saving to {folder}")
    return folder


def save_small(figure, path, dpi=85):
    """Save a PNG of 256 colours, which is about a third of the size."""
    full = io.BytesIO()
    figure.savefig(full, dpi=dpi, bbox_inches="tight", pad_inches=0.2)
    picture = Image.open(full).convert("RGB")
    picture.quantize(method=Image.Quantize.MAXCOVERAGE).save(path, optimize=True)

"""Run the code of the guide's pages, and save each figure under the name that the page shows."""

import doctest
import re
from pathlib import Path

import matplotlib.pyplot as plt
from _folder import output_folder, save_small

GUIDE = Path(__file__).parents[1] / "docs" / "guide"
PICTURE = re.compile(r"!\[[^]]*\]\(\.\./images/(\S+)\)")

folder = output_folder()
for page in sorted(GUIDE.glob("*.md")):
    *parts, _ = PICTURE.split(page.read_text("utf-8"))
    names = {}
    for text, picture in zip(parts[::2], parts[1::2], strict=True):
        for example in doctest.DocTestParser().get_examples(text):
            exec(example.source, names)
        save_small(plt.gcf(), folder / picture)
        plt.close("all")
        print(f"{page.name}: {picture}")

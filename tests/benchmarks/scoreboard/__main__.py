"""Print the scoreboard of docs/scoreboard.md."""

import argparse
import json
import sys
from pathlib import Path

from tests.benchmarks.scoreboard.tasks import HALVES


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.scoreboard", description=__doc__)
    parser.add_argument(
        "groups", nargs="*", help="files, competitions, M3, awkward, chaos or joint"
    )
    parser.add_argument("--half", choices=HALVES, default=HALVES[0])
    parser.add_argument("--peer", default="Chronos-2", help="the one beside each task")
    parser.add_argument("--lyapunov", action="store_true", help="score exponents, not forecasts")
    parser.add_argument("--every", type=int, default=3, metavar="N", help="Nth flow, for exponents")
    parser.add_argument("--save", type=Path, metavar="FILE", help="keep the figures as JSON")
    parser.add_argument("--against", type=Path, metavar="FILE", help="print the changes from those")
    parser.add_argument("--checkout", type=Path, help="score the xr_embed in another checkout")
    options = parser.parse_args()

    if options.checkout:
        if not (options.checkout / "xr_embed").is_dir():
            parser.error(f"{options.checkout} holds no xr_embed")
        sys.path.insert(0, str(options.checkout))
    # These import xr_embed, so they must follow the choice of checkout.
    from tests.benchmarks.scoreboard import board, exponents, report

    if unknown := set(options.groups) - set(board.GROUPS):
        parser.error(f"no group {', '.join(unknown)}; choose from {', '.join(board.GROUPS)}")
    if options.peer not in board.PEERS:
        parser.error(f"no peer {options.peer}; choose from {', '.join(board.PEERS)}")
    before = options.against and json.loads(options.against.read_text())
    if before and before["half"] != options.half:
        parser.error(f"{options.against} holds the {before['half']} half")

    if options.lyapunov:
        figures = exponents.score_exponents(options.half, options.every)
    else:
        figures = board.score(options.half, options.groups or board.GROUPS)
    if options.save:
        options.save.write_text(json.dumps(figures, indent=1))
    report.show(figures, options.peer)
    if before:
        report.show_changes(before, figures)
    print("", *figures["notes"], sep="\n")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Runs time_pytorch.py, unchanged, but stops to print "ready" and read a line before it times anything.

So many runs can import and compile at once, and then have the machine in turn. A compiled run stops after its
warm-up. Any other stops before it, since cuDNN chooses its algorithms by timing them.
"""

import os
import runpy
import statistics
import sys
from pathlib import Path
from typing import Any


def wait_for_turn() -> None:
    print("ready", flush=True)
    if not sys.stdin.readline():
        os._exit(1)


def median_in_turn(values: Any, median: Any = statistics.median) -> Any:
    """The script takes its timed steps as this reads `values`."""
    if sys._getframe(1).f_code.co_filename == sys.argv[0]:
        wait_for_turn()
    return median(values)


def main() -> None:
    sys.argv.pop(0)
    sys.path.insert(0, str(Path(sys.argv[0]).parent))
    sys.dont_write_bytecode = True
    script = runpy.run_path(sys.argv[0])
    if "compiled" in sys.argv:
        setattr(statistics, "median", median_in_turn)  # noqa: B010
    else:
        torch = script["torch"]
        torch.optim.Adam([torch.zeros(1, requires_grad=True)])  # imports the rest of torch
        wait_for_turn()
    script["main"]()


if __name__ == "__main__":
    main()

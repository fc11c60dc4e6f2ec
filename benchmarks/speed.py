"""Every speed figure, each a ratio within one run. Name some to run only those. It wants two idle cores."""

import compileall
import os
import sys
import tempfile

import speed_commands
import speed_release
import speed_spread
import speed_stages
from common import ROOT

MEASURES = {
    "vmd": speed_stages.vmd,
    "transformer": speed_stages.transformer,
    "memory": speed_stages.scoring_memory,
    "wmvfts": speed_stages.wmvfts,
    "epoch": speed_stages.epoch,
    "help": speed_commands.start_up,
    "bdi": speed_release.bdi,
    "desk": speed_release.desk,
    "morning": speed_commands.morning,
    "jobs": speed_spread.jobs,
    "whole": speed_spread.whole_run,
    "fleet": speed_spread.fleet,
    "scale": speed_commands.scale,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(MEASURES):
        raise SystemExit(f"There is no measure {unknown.pop()}. Choose from: {', '.join(MEASURES)}.")
    for folder in ("cli", "core", "plugins"):  # as an installation would have
        compileall.compile_dir(ROOT / folder, quiet=1)
    for name in sys.argv[1:] or MEASURES:
        with tempfile.TemporaryDirectory() as cache:
            os.environ["FREIGHT_CACHE"] = cache
            MEASURES[name]()

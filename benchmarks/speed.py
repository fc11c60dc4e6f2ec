"""Every speed figure, each a ratio within one run. Name some to run only those. It wants two idle cores."""

import compileall
import os
import sys
import tempfile

import speed_commands
import speed_fleet
import speed_plugins
import speed_release
import speed_spread
import speed_stages
from common import ROOT

MEASURES = {
    "fleet": speed_fleet.fleet,
    "desk": speed_release.desk,
    "commands": speed_commands.commands,
    "vmd": speed_stages.vmd,
    "transformer": speed_stages.transformer,
    "memory": speed_stages.scoring_memory,
    "wmvfts": speed_stages.wmvfts,
    "epoch": speed_stages.epoch,
    "plugins": speed_plugins.plugins,
    "jobs": speed_spread.jobs,
    "whole": speed_spread.whole_run,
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

"""Runs the named sections, or all of them, and prints Markdown."""

import os
import platform
import sys
import traceback
from importlib.metadata import version

from benchmarks import accuracy, against_peers, breadth, engines, files, holte, scorecards

SECTIONS = {
    "headline": against_peers.headline,
    "peers": against_peers.peers_on_headline,
    "shapes": against_peers.shapes,
    "credit": against_peers.credit,
    "scale": against_peers.scale,
    "iris": against_peers.iris,
    "methods": breadth.methods,
    "after": breadth.after_training,
    "interfaces": breadth.interfaces,
    "files": files.files,
    "engines": engines.engines,
    "card-speed": scorecards.speed,
    "cards": scorecards.quality,
    "trees": accuracy.trees,
    "rates": accuracy.rates,
    "means": accuracy.means,
    "bins": accuracy.bins,
    "holte": holte.holte,
}


def main(names):
    if unknown := set(names) - set(SECTIONS):
        sys.exit(f"there is no section {unknown.pop()}; choose from {', '.join(SECTIONS)}")
    packages = ", ".join(
        f"{name} {version(name)}" for name in ("duckdb", "sqlglot", "numpy", "pandas", "lightgbm")
    )
    print(
        f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, "
        f"{packages}"
    )
    failed = []
    for name in names or SECTIONS:
        try:
            SECTIONS[name]()
        except Exception:  # a missing server should not cost the other sections
            traceback.print_exc()
            failed.append(name)
    if failed:
        sys.exit(f"these sections failed: {', '.join(failed)}")


main(sys.argv[1:])

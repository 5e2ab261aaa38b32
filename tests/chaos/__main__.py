import argparse
import tempfile
from pathlib import Path

from benchmarks.inputs import STOCKNET, real_archives
from tests.chaos import deployed, embedded
from tests.chaos.load import Load, read_archives

parser = argparse.ArgumentParser(
    prog="python -m tests.chaos", description="Faults under load, on real archives."
)
parser.add_argument("mode", choices=["deployed", "embedded"])
parser.add_argument("--faults", type=int, default=100)
parser.add_argument("--seed", type=int, default=1)
options = parser.parse_args()

archives = sorted(real_archives(), key=lambda path: path != STOCKNET)
load = Load(read_archives(archives), options.seed)
with tempfile.TemporaryDirectory() as folder:
    run = {"deployed": deployed.run, "embedded": embedded.run}[options.mode]
    try:
        fired, verdict = run(Path(folder), load, options.faults, options.seed)
    except AssertionError:
        for log in Path(folder).glob("*.log"):
            print(log.read_text()[-5000:])
        raise
print(f"{fired.total()} faults: " + ", ".join(f"{count} {fault}" for fault, count in fired.items()))
print(verdict)

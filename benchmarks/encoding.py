"""`owner encode` as a whole process on one core, and the encoder alone, under each scheme.

python benchmarks/encoding.py --rows 1000000
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMANDS = Path(sys.executable).parent
ENCODE_ALONE = """
import time
from pathlib import Path
from bloomlink_common.study_file import load_study
from bloomlink_owner.reading import open_table
from bloomlink_owner.schemes import Encoder
study = load_study(Path("study.toml"))
frame = next(open_table(Path("a.csv")).batches(study.fields, study.names))
encoder = Encoder(study, bytes(32))
encoder.encode(frame.head())
start = time.process_time()
rows = sum(map(len, encoder.batches(frame)))
print(rows / (time.process_time() - start))
"""


def run(folder: str, line: str) -> tuple[float, float, float]:
    """A command's CPU seconds, wall seconds and peak megabytes. The units are Linux's."""
    command, *arguments = line.split()
    start = time.perf_counter()
    with subprocess.Popen(
        [COMMANDS / command, *arguments], cwd=folder, stdout=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {line}")
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--schemes", nargs="+", default=["diffused", "clk", "rlb", "abf"])
    parser.add_argument("--scratch", type=Path, help="A folder with room for 1.2 KB a row.")
    options = parser.parse_args()
    os.environ["POLARS_MAX_THREADS"] = "1"
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        run(folder, f"bloomlink synth --out . --parties 1 --rows {options.rows}")
        run(folder, "owner secret new --out secret.key")
        print("| Scheme | CPU s | Wall s | Peak MB | Rows a second | The encoder alone |")
        print("|---|---|---|---|---|---|")
        for scheme in options.schemes:
            Path(folder, "study.toml").unlink(missing_ok=True)
            run(folder, f"owner init a.csv --scheme {scheme} --out study.toml")
            # This comes first because it also warms the compile cache.
            alone = float(subprocess.check_output([sys.executable, "-c", ENCODE_ALONE], cwd=folder))
            cpu, wall, peak = run(
                folder,
                "owner encode a.csv --study study.toml --secret secret.key --out a.enc "
                "--force --threads 1",
            )
            figures = f"{cpu:.1f} | {wall:.1f} | {peak:.0f} | {options.rows / cpu:,.0f}"
            print(f"| {scheme} | {figures} | {alone:,.0f} |", flush=True)


if __name__ == "__main__":
    main()

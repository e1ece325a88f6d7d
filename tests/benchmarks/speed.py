"""Measure each speed and memory target. `make bench` runs this.

Every figure is the median of whole processes, taken in turn with their yardstick. Memory is the
peak of the resident sizes summed over a process and its children.
"""

import argparse
import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import mkreport

HERE = Path(__file__).parent
DIABETES = HERE.parents[1] / "data" / "diabetes.csv"
MKREPORT = [sys.executable, "-m", "mkreport", "--quiet"]
SCIENTIFIC = {"numpy", "pandas", "scipy", "sklearn", "matplotlib", "weasyprint", "pyarrow"}


@dataclass
class Cost:
    seconds: float
    megabytes: float
    output: str = ""
    # Of a median: the fastest run and the slowest.
    spread: tuple[float, float] = (0, 0)

    def __str__(self):
        return f"{self.seconds:.1f} s ({self.spread[0]:.1f} to {self.spread[1]:.1f})"


def run_once(command, folder):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile("w+") as log:
        start, peak = time.perf_counter(), 0
        words = [str(word) for word in command]
        process = psutil.Popen(words, cwd=folder, env=environment, stdout=log, stderr=log)
        family, polls = [process], 0
        while process.poll() is None:
            with suppress(psutil.Error):
                if polls % 10 == 0:
                    family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            polls += 1
            time.sleep(0.02)
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if process.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{output}")
    return Cost(seconds, peak / 1e6, output)


def in_turn(commands, folder, rounds):
    runs = [[run_once(command, folder) for command in commands] for _ in range(rounds)]
    return [
        Cost(
            statistics.median(cost.seconds for cost in costs),
            statistics.median(cost.megabytes for cost in costs),
            spread=tuple(end(cost.seconds for cost in costs) for end in (min, max)),
        )
        for costs in zip(*runs, strict=True)
    ]


def large_table(rows):
    generator = np.random.default_rng(0)
    x = generator.normal(size=(rows, 20))
    y = x[:, :10] @ np.linspace(1, 0.1, 10) + np.sin(2 * x[:, 10]) + x[:, 11] * x[:, 12]
    frame = pd.DataFrame(x, columns=[f"x{number:02}" for number in range(20)])
    return frame.assign(y=y + generator.normal(size=rows))


def write_table(path, rows):
    large_table(rows).to_csv(path, index=False, float_format="%.5f")
    return path


def write_shapes(folder):
    """Tables that are small, but wide or of many classes."""
    generator = np.random.default_rng(0)
    x, codes = generator.normal(size=(1000, 1999)), generator.integers(0, 10, (1000, 190))
    noise, classes = generator.normal(size=1000), generator.integers(0, 100, 3000)
    weights, effects = np.linspace(1, 0.1, 10), generator.normal(size=(10, 10))
    words = np.array([f"kind {letter}" for letter in "abcdefghij"])
    near = generator.normal(size=(100, 20))[classes] + generator.normal(size=(3000, 20))
    shapes = {
        "1,000 x 2,000": (x, x[:, :10] @ weights + noise),
        "1,000 x 190 categories": (words[codes], effects[range(10), codes[:, :10]].sum(1) + noise),
        "3,000 in 100 classes": (near, [f"class {number}" for number in classes]),
    }
    paths = {work: folder / f"shape{number}.csv" for number, work in enumerate(shapes)}
    for work, (features, y) in shapes.items():
        frame = pd.concat([pd.DataFrame(features).add_prefix("x"), pd.Series(y, name="y")], axis=1)
        frame.to_csv(paths[work], index=False, float_format="%.4f")
    return paths


def write_wordy(path, rows):
    """Five columns of 5,000 levels, some far commoner than others, and one of text."""
    generator = np.random.default_rng(0)
    shares = 1 / np.arange(10, 5010)
    codes, words = (generator.choice(5000, (rows, n), p=shares / shares.sum()) for n in (5, 12))
    effects, vocabulary = (
        generator.normal(size=(6, 5000)),
        generator.choice([*"aeiklmnorstu"], (5000, 6)),
    )
    frame = pd.DataFrame({f"c{n}": np.char.add("L", codes[:, n].astype(str)) for n in range(5)})
    frame["note"] = [" ".join(row) for row in np.array([*map("".join, vocabulary)])[words]]
    y = effects[range(5), codes].sum(axis=1) / 2 + effects[5, words].sum(axis=1) / 3
    frame.assign(y=y + generator.normal(size=rows)).to_csv(path, index=False, float_format="%.4f")
    return path


def write_series(path, units):
    generator, weeks = np.random.default_rng(0), np.arange(100)
    level, price, noise = generator.normal(size=(units, 1)), *generator.normal(size=(2, units, 100))
    y = 50 + 10 * level + 4 * np.sin(weeks * np.pi / 26) - 2 * price + noise.cumsum(axis=1) / 2
    frame = pd.DataFrame({"shop": np.repeat([f"shop {n}" for n in range(units)], 100)})
    frame["week"] = np.tile(pd.date_range("2024-01-01", periods=100, freq="7D"), units)
    frame.assign(price=price.ravel(), y=y.ravel()).to_csv(path, index=False, float_format="%.4f")
    return path


def write_predictions(path, rows):
    actual, first, second = np.random.default_rng(0).normal(size=(3, rows))
    frame = pd.DataFrame({"y": actual, "old": actual + first / 2, "new": actual + second / 3})
    frame.to_csv(path, index=False, float_format="%.5f")
    return path


def show(work, measured, target, met):
    print(f"{'met   ' if met else 'MISSED'} {work}: {measured} (target: {target})", flush=True)


def against(work, ours, name, yardstick, ratio, megabytes):
    measured = ours.seconds / yardstick.seconds
    times = f"{ours}, {measured:.2f} x {name}'s {yardstick}"
    show(f"{work}, time", times, f"<= {ratio} x", measured <= ratio)
    memory = f"{ours.megabytes:.0f} MB ({name}: {yardstick.megabytes:.0f} MB)"
    show(f"{work}, memory", memory, f"<= {megabytes} MB", ours.megabytes <= megabytes)


def small(folder, skore, rounds):
    commands = [
        [*MKREPORT, "diabetes"],
        [*skore, DIABETES, "Y", "skore.html"],
        [*MKREPORT, "diabetes", "-f", "html", "-f", "pdf", "-f", "json", "-f", "docx"],
        [*MKREPORT, "diabetes", "--jobs", "1"],
    ]
    in_turn(commands, folder, 1)  # fills font caches and the disk cache
    ours, theirs, with_word, alone = in_turn(commands, folder, rounds + 4)
    against("diabetes", ours, "skore", theirs, 1.3, 450)
    ratio = with_word.seconds / ours.seconds
    show("diabetes with Word", f"{with_word}, {ratio:.2f} x", "<= 1.25 x", ratio <= 1.25)
    measured, pays = f"{alone}, {alone.megabytes:.0f} MB", ours.seconds < alone.seconds
    show("diabetes in one process", measured, "slower, or the second does not pay", pays)


def shapes(folder, skore, rounds):
    tables = write_shapes(folder)
    commands = [[*MKREPORT, "diabetes"], *([*MKREPORT, t, "-t", "y"] for t in tables.values())]
    diabetes, *costs = in_turn(commands, folder, rounds)
    for work, cost in zip(tables, costs, strict=True):
        against(work, cost, "diabetes", diabetes, 5, 900)


def large(folder, skore, rounds):
    table = write_table(folder / "medium.csv", 100_000)
    scored = write_predictions(folder / "scored.csv", 1_000_000)
    commands = [
        [*MKREPORT, table, "-t", "y"],
        [*skore, table, "y", "skore.html"],
        [*MKREPORT, scored, "-t", "y", "-p", "old", "-p", "new"],
    ]
    ours, theirs, supplied = in_turn(commands, folder, rounds)
    against("100,000 x 20", ours, "skore", theirs, 1.25, 700)
    met = supplied.seconds <= ours.seconds
    show("1,000,000 supplied predictions", supplied, f"<= {ours.seconds:.1f} s", met)


def kinds(folder, skore, rounds):
    tables = [write_table(folder / "medium.csv", 100_000)]
    tables += [
        write_wordy(folder / "wordy.csv", 100_000),
        write_series(folder / "series.csv", 1000),
    ]
    plain, wordy, series = in_turn([[*MKREPORT, t, "-t", "y"] for t in tables], folder, rounds)
    against("100,000 rows of many levels and text", wordy, "100,000 x 20", plain, 3, 1500)
    against("1,000 series of 100 periods", series, "100,000 x 20", plain, 2, 1000)


def growth(folder, skore, rounds):
    for work, write, size in (
        ("levels and text", write_wordy, 100_000),
        ("series", write_series, 1000),
    ):
        tables = [write(folder / f"{times}.csv", times * size) for times in (1, 10)]
        once, tenfold = in_turn([[*MKREPORT, t, "-t", "y"] for t in tables], folder, rounds)
        ratio = tenfold.seconds / once.seconds
        show(f"{work}, ten times the rows", f"{tenfold}, {ratio:.1f} x", "<= 12 x", ratio <= 12)


def huge(folder, skore, rounds):
    table = write_table(folder / "large.csv", 1_000_000)
    learnt = write_table(folder / "learnt.csv", 20_000)
    commands = [
        [*MKREPORT, table, "-t", "y"],
        [*skore, table, "y", "skore.html"],
        [*MKREPORT, learnt, "-t", "y", "--predict", table],
    ]
    ours, theirs, predicted = in_turn(commands, folder, rounds)
    against("1,000,000 x 20", ours, "skore", theirs, 0.8, 1800)
    against("predicting those rows", predicted, "the report", ours, 1.0, round(ours.megabytes))
    for kind in ("html", "pdf"):
        size = (folder / "reports" / f"large.{kind}").stat().st_size / 1e6
        show(f"1,000,000 x 20, {kind}", f"{size:.2f} MB", "< 1.5 MB", size < 1.5)


def saved(folder, skore, rounds):
    learnt = write_table(folder / "learnt.csv", 20_000)
    few, many = (write_table(folder / f"{rows}.csv", rows) for rows in (1_000, 1_000_000))
    fit = [*MKREPORT, learnt, "-t", "y"]
    run_once([*fit, "--save-model"], folder)
    score = [*MKREPORT, folder / "reports" / "learnt.model", "--predict"]
    ours, diabetes = in_turn([[*score, few], [*MKREPORT, "diabetes"]], folder, rounds + 4)
    against("a saved model on 1,000 rows", ours, "diabetes", diabetes, 0.5, 450)
    ours, fitted = in_turn([[*score, many], [*fit, "--predict", many]], folder, rounds)
    against("a saved model on 1,000,000 rows", ours, "a new fit", fitted, 1.0, 2000)


def pruning(folder, skore, rounds):
    """These programs time the curve alone, and print the seconds."""

    def seconds(commands):
        runs = [[float(run_once(c, folder).output) for c in commands] for _ in range(rounds)]
        return np.median(runs, axis=0)

    curve = [sys.executable, HERE / "pruning_curve.py"]
    ours, refit = seconds([[*curve, DIABETES, "Y"], [*curve, DIABETES, "Y", "refit"]])
    measured = f"{ours:.3f} s, {refit / ours:.0f} x faster than refitting"
    show("pruning curve, diabetes", measured, ">= 30 x", refit / ours >= 30)
    if shutil.which("Rscript") is None:
        print("NOT RUN pruning curve, 100,000 rows: install R with rpart (r-cran-rpart)")
        return
    table = write_table(folder / "medium.csv", 100_000)
    ours, rpart = seconds([[*curve, table, "y"], ["Rscript", HERE / "rpart.R", table]])
    show("pruning curve, 100,000 rows", f"{ours:.1f} s", f"< rpart's {rpart:.1f} s", ours < rpart)


def imports(folder, skore, rounds):
    for flag in ("--help", "--version", "--no-such-flag"):
        command = [sys.executable, "-X", "importtime", "-m", "mkreport", flag]
        lines = subprocess.run(command, capture_output=True, text=True, check=False).stderr
        loaded = SCIENTIFIC & {line.rpartition("|")[2].strip() for line in lines.splitlines()}
        show(flag, f"{len(loaded)} scientific libraries imported", "0", not loaded)


def main():
    every = (imports, small, shapes, large, kinds, growth, huge, saved, pruning)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skore-python", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=parts, action="append")
    arguments = parser.parse_args()
    compileall.compile_dir(Path(mkreport.__file__).parent, quiet=1)
    skore = [arguments.skore_python.absolute(), HERE.absolute() / "yardstick.py"]
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only or parts:
            parts[name](Path(folder), skore, arguments.rounds)


if __name__ == "__main__":
    main()

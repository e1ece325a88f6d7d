"""Build the wheel, compare it with the tracked files, and run it outside the checkout."""

import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PLACES = {"src/": "", "templates/": "mkreport/templates/", "data/": "mkreport/data/"}


def run(*command: object, folder: Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        [str(word) for word in command], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done


def build(tracked: list[str], scratch: Path) -> Path:
    """From a copy, with a private table planted in data/ to show that it is not shipped."""
    copy = scratch / "checkout"
    for name in tracked:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    (copy / "data" / "private.csv").write_text("secret\n")
    run(sys.executable, "-m", "build", "--outdir", scratch, folder=copy)
    return next(scratch.glob("*.whl"))


def check_contents(wheel: Path, tracked: list[str]) -> None:
    expected = {
        place + name.removeprefix(folder)
        for name in tracked
        for folder, place in PLACES.items()
        if name.startswith(folder)
    }
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name}
    if shipped != expected:
        sys.exit(f"missing from the wheel: {expected - shipped}; untracked: {shipped - expected}")


def check_it_runs(wheel: Path, scratch: Path) -> None:
    run(sys.executable, "-m", "venv", "venv", folder=scratch)
    run(scratch / "venv/bin/python", "-m", "pip", "install", "--quiet", wheel, folder=scratch)
    empty = scratch / "empty"
    empty.mkdir()
    if warnings := run(scratch / "venv/bin/mkreport", "diabetes", folder=empty).stderr:
        sys.exit(f"the installed command printed a warning:\n{warnings}")
    page = (empty / "reports/diabetes.html").read_text(encoding="utf-8")
    if found := re.search(r"<script|https?://", page):
        sys.exit(f"the HTML holds {found[0]!r}")
    if not (empty / "reports/diabetes.pdf").read_bytes().startswith(b"%PDF"):
        sys.exit("the installed command wrote no PDF")


def main() -> None:
    tracked = run("git", "ls-files", folder=ROOT).stdout.splitlines()
    with tempfile.TemporaryDirectory() as folder:
        wheel = build(tracked, Path(folder))
        check_contents(wheel, tracked)
        check_it_runs(wheel, Path(folder))
    print("The wheel holds the tracked files, and runs outside the checkout.")


if __name__ == "__main__":
    main()

"""Rebuild reports/sample.pdf and the README's picture of its first page."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pdfplumber

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "reports" / "sample.pdf"

with tempfile.TemporaryDirectory() as folder:
    command = [sys.executable, "-m", "mkreport", "diabetes", "-f", "pdf", "-q", "-o", folder]
    subprocess.run(command, check=True)
    shutil.copy(Path(folder) / "diabetes.pdf", SAMPLE)
with pdfplumber.open(SAMPLE) as pdf:
    page = pdf.pages[0]
    above_footer = max(word["bottom"] for word in page.extract_words() if word["top"] < 780)
    top = page.crop((30, 35, page.width - 30, above_footer + 20))
    # Drawn large and then reduced, so that no hairline is lost.
    picture = top.to_image(resolution=390, antialias=True).original.reduce(3)
    picture.quantize(128).save(ROOT / "docs" / "page-one.png", optimize=True)

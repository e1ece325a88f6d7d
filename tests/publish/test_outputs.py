"""Follows the recipe for adding an output, in docs/architecture.md."""

import io
import zipfile
from pathlib import Path

import pytest

import mkreport
from mkreport.publish import marks
from mkreport.publish.files import Destination
from mkreport.publish.outputs import OUTPUTS, Output, formats
from tests.support import ROOT, cli

SAVED = ROOT / "tests/fixtures/format-1/reports/classes.json"
BUILD = ("sales.csv", "-t", "y", "-m", "ols", "--repeats", 1, "--if-changed")


def zipped(results):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("verdict.txt", results.comparison.recommended)
    return marks.with_zip_comment(content.getvalue(), results.stamp)


def test_one_entry_adds_a_format(monkeypatch):
    entry = Output(".zip", from_results=zipped, stamp_in=marks.in_zip_comment)
    monkeypatch.setitem(OUTPUTS, "zip", entry)
    report = mkreport.load(SAVED)
    assert "zip" in formats()
    for _ in range(2):
        assert report.save("out", formats=["zip"]) == [Path("out/classes.zip")]
    assert Destination(Path("out"), "classes", ["zip"]).common_stamp() == report.results.stamp
    with zipfile.ZipFile("out/classes.zip") as archive:
        assert archive.read("verdict.txt").decode() == report.results.comparison.recommended
    zipfile.ZipFile("out/classes.zip", "w").close()
    with pytest.raises(mkreport.MkreportError, match="did not write it"):
        report.save("out", formats=["zip"])


@pytest.fixture
def listing(monkeypatch):
    monkeypatch.setitem(OUTPUTS, "list", Output("-list.csv"))
    return Destination(Path("out"), "r", ["list"])


def test_a_file_with_no_place_for_a_stamp_gets_a_receipt(listing):
    assert "list" not in formats()
    for content, stamp in ((b"a\n1\n", "mkreport-one"), (b"a\n2\n", "mkreport-two")):
        (path,) = listing.write({"list": content}, stamp, {})
        assert (path, path.read_bytes()) == (Path("out/r-list.csv"), content)
        assert listing.common_stamp() == stamp
    path.write_bytes(b"a\n1\n")  # as if the build had died before it moved the file in
    assert listing.common_stamp() == "mkreport-one"
    with pytest.raises(mkreport.MkreportError, match="is an input"):
        Destination(Path("out"), "r", ["list"], [path]).check_replaceable()
    path.write_bytes(b"a,called\n2,yes\n")
    with pytest.raises(mkreport.MkreportError, match="has been edited"):
        listing.write({"list": b""}, "mkreport-three", {})
    assert path.read_bytes() == b"a,called\n2,yes\n"


def test_if_changed_does_not_trust_truncated_json(sales):
    cli(*BUILD, "-f", "json")
    path = Path("reports/sales.json")
    path.write_bytes(path.read_bytes()[:5_000])
    assert "skipped" not in cli(*BUILD, "-f", "json").stdout
    assert mkreport.load(path).results.name == "sales"


def test_if_changed_does_not_trust_a_page_with_another_title(sales):
    cli(*BUILD, "-f", "json", "-f", "html")
    assert cli("reports/sales.json", "-f", "html", "--title", "Draft").exit_code == 0
    assert "skipped" not in cli(*BUILD, "-f", "json", "-f", "html").stdout
    assert "Draft" not in Path("reports/sales.html").read_text("utf-8")

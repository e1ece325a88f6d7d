"""Whatever is typed into a CSV file, each row is read, counted as skipped, or refused."""

import random
from pathlib import Path

import pytest

from mkreport import MkreportError
from tests.reading.savers import csv_of, table_in
from tests.support import numbers, read

ROWS = 30


def write(text):
    Path("t.csv").write_text(text, encoding="utf-8", newline="")
    return "t.csv"


def with_region(*cells):
    lines = csv_of(numbers(ROWS).assign(region="CELL")).split("CELL")
    filled = [*cells, *["west"] * (ROWS - len(cells)), ""]
    return write("".join(line + cell for line, cell in zip(lines, filled, strict=True)))


@pytest.mark.parametrize(
    ("cells", "line"),
    [
        (["west", '"west'], 3),
        (["west", '"', '"'], 3),
        (['"west', "west", 'west"'], 2),
        (["west", "west", '"west', '"north"'], 4),
    ],
)
def test_a_stray_quote_is_refused_by_its_line(cells, line):
    with pytest.raises(MkreportError, match=f"line {line} opens a quote.*remove that quote"):
        read(with_region(*cells))
    assert read(with_region(*(cell.strip('"') for cell in cells))).summary.rows_read == ROWS


@pytest.mark.parametrize(
    "cell",
    [
        '"Unit 1\n4 Mill Road, Ashford, Kent, England, UK\nTN1"',
        '"Dear Sir, Madam\n\nwell, no, not, really"',
        '"said ""no""\r\ntwice" ',
        '12" pizza',
        '"' + "long " * 40_000 + '"',
    ],
    ids=range(5),
)
def test_a_valid_cell_is_read_whatever_it_holds(cell):
    assert list(read(with_region("west", cell, cell)).target) == list(numbers(ROWS).y)


def test_prose_that_spans_lines_may_look_like_rows_by_chance():
    prose = ["Dear Sir,\nthanks", *(f"Review\nnumber {n}" for n in range(ROWS - 1))]
    assert len(table_in(write(csv_of(numbers(ROWS).assign(text=prose)[["text", "y"]])))) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        "12, rue Hugo, Apt 3\n75001, Paris, France",
        "pen, 2, 0.50\nink, 1, 3.25\npad, 4, 1.10",
        '{\n "a": 1,\n "b": [1,2,3,4]\n}',
    ],
)
def test_values_that_span_lines_are_no_rows_even_in_a_narrow_table(text):
    assert len(table_in(write(csv_of(numbers(ROWS).assign(text=text)[["a", "text", "y"]])))) == ROWS


def disturbed(seed):
    """A table of any shape with a few marks put in below its header, often near each other."""
    draw = random.Random(seed)
    separator = draw.choice([",", ", ", ";", "\t", "|"])
    end = draw.choice(["\n", "\r\n"])
    makers = [
        lambda: f"{draw.gauss(0, 9):.2f}",
        lambda: draw.choice(["1", "25", "", "NA"]),
        lambda: draw.choice(["red", "blue"]),
        lambda: draw.choice(["1", "red"]),
        lambda: draw.choice(['"red"', f'"red{separator} dark"']),
    ]
    columns = [makers[0], *draw.choices(makers, k=draw.randint(1, 4))]
    draw.shuffle(columns)
    rows = [[make() for make in columns] for _ in range(ROWS)]
    row, column = draw.randrange(ROWS - 6), draw.randrange(len(columns))
    for _ in range(draw.randint(1, 4)):
        mark = draw.choice(['"', '"', '"', '"', "'", separator, end, end * 2])
        cell = rows[row][column]
        place = draw.choice([0, len(cell), draw.randint(0, len(cell))])
        rows[row][column] = cell[:place] + mark + cell[place:]
        row += draw.randint(0, 2)
        column = column if draw.random() < 0.7 else draw.randrange(len(columns))
    header = [*(f"c{place}" for place in range(len(columns) - 1)), "y"]
    return "".join(separator.join(fields) + end for fields in (header, *rows))


@pytest.mark.slow
def test_no_row_is_lost_unseen():
    outcomes = []
    for seed in (*range(1_500), 11_862, 37_247):  # the last two each lost a row once
        try:
            table = table_in(write(disturbed(seed)))
        except MkreportError:
            outcomes.append("refused")
            continue
        outcomes.append("read")
        assert len(table) >= ROWS, seed
    assert min(outcomes.count("read"), outcomes.count("refused")) > 100

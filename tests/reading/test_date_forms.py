"""Every ISO 8601 form is a date, and one column may hold several forms."""

import numpy as np
import pandas as pd
import pytest

from mkreport import MkreportError
from tests.reading.test_cycles import MOMENTS, values
from tests.support import numbers, read

DAYS = pd.date_range("2023-01-01", periods=200)[np.random.default_rng(0).permutation(200)]


def written(moments, *forms):
    return [moment.strftime(forms[row * len(forms) // 200]) for row, moment in enumerate(moments)]


def check(texts, moments, name="x", **options):
    """The weekday and the order in time are the calendar's."""
    frame = numbers(200).assign(**{name: texts})
    dataset = read(frame, **options)
    assert values(dataset.features, f"{name} (weekday)") == list(moments.day_name())
    in_order = read(frame, time=name, **options).target
    assert list(in_order) == list(frame.y[np.argsort(moments, kind="stable")])
    return dataset


@pytest.mark.parametrize(
    "form",
    [
        *("%Y%m%dT%H%M%S", "%Y%m%dT%H%M%SZ", "%Y%m%dT%H%M+0900", "%Y%m%dT%H", "%Y%m%d %H:%M"),
        *("%Y-%m-%dT%H", "%Y-%m-%dT%H:%M:%S,250-05", "+00%Y-%m-%dT%H:%M", "%Y%m%dT%H%M%S.5"),
        *("%G-W%V-%uT%H:%M", "%GW%V%uT%H%M", "%Y-%jT%H:%M:%S", "%Y%jT%H%M"),
        *("%Y%m%d%H%M%S", "%Y%m%d%H%M", "%Y%m%d%H"),
    ],
)
def test_iso_moments(form):
    texts = written(MOMENTS, form)
    dataset = check(texts, MOMENTS)
    assert not dataset.summary.notices
    assert values(dataset.features, "x (hour)") == list(MOMENTS.hour)
    later = dataset.schema.read_frame(numbers(1).assign(x=texts[0]))
    assert values(later.features, "x (hour)") == [MOMENTS.hour[0]]


@pytest.mark.parametrize("form", ["%G-W%V-%u", "%GW%V%u", "%Y-%j", "%Y%j", "%Y-%m-%dZ"])
def test_iso_days(form):
    assert not check(written(DAYS, form), DAYS, "date").summary.notices


def test_weeks_give_their_month():
    mondays = pd.date_range("2020-01-06", periods=200, freq="7D")
    dataset = read(numbers(200).assign(x=mondays.strftime("%GW%V")))
    assert values(dataset.features, "x (month)") == list(mondays.month_name())


def test_invoice_numbers_are_no_days_of_the_year():
    summary = read(numbers(200).assign(invoice=DAYS.strftime("%Y-%j"))).summary
    assert [(c.name, c.reason) for c in summary.set_aside] == [("invoice", "identifier")]


@pytest.mark.parametrize(
    "forms",
    [
        ("%Y-%m-%d", "%d/%m/%Y"),
        ("%m/%d/%y", "%m/%d/%Y 00:00"),
        ("%d.%m.%Y", "%m/%d/%Y"),
        ("%Y%m%d", "%Y%m%d", "%d %B %Y"),
        ("%b. %d, %Y", "%Y-%j", "%d-%m-%Y"),
    ],
)
def test_a_column_in_several_forms(forms):
    assert not check(written(DAYS, *forms), DAYS).summary.notices


def test_a_sheet_with_dates_as_text_and_as_day_numbers():
    serials = (DAYS - pd.Timestamp("1899-12-30")).days
    check([*serials[:120], *DAYS[120:].strftime("%d/%m/%Y")], DAYS)


def test_a_second_form_that_could_swap_asks_and_the_answer_reads_both():
    days = DAYS[np.argsort(DAYS.day <= 12, kind="stable")]
    texts = [*days[:150].strftime("%Y-%m-%d"), *days[150:].strftime("%m/%d/%Y")]
    (notice,) = read(numbers(200).assign(x=texts)).summary.notices
    assert notice.code == "ambiguous_dates"
    check(texts, days, date_format=notice.cells[1].read_as)


def test_both_orders_under_one_mark_are_not_guessed():
    frame = numbers(200).assign(x=written(DAYS, "%d/%m/%Y", "%m/%d/%Y"))
    dataset = read(frame)
    weekday = next(c for c in dataset.features if c.name == "x (weekday)")
    in_doubt = (DAYS.day <= 12) & (DAYS.day != DAYS.month)
    assert list(weekday.gaps) == list(in_doubt)
    assert [(n.code, n.rows) for n in dataset.summary.notices] == [("odd_dates", in_doubt.sum())]
    for given in ({}, {"date_format": "%d/%m/%Y"}):
        with pytest.raises(MkreportError, match="cannot be read as a date"):
            read(frame, time="x", **given)


@pytest.mark.parametrize("odd", ["2023-03", "2023-366", "2023-02-30"])
def test_an_incomplete_or_impossible_day_has_no_weekday(odd):
    summary = read(numbers(200).assign(x=[odd, *DAYS[1:].strftime("%Y-%m-%d")])).summary
    assert [(n.code, n.cells[0].text) for n in summary.notices] == [("odd_dates", odd)]


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
def test_days_and_months_that_a_spreadsheet_swapped_are_swapped_back(form):
    cells = [d.replace(month=d.day, day=d.month) if d.day <= 12 else d.strftime(form) for d in DAYS]
    (notice,) = check(cells, DAYS).summary.notices
    assert (notice.code, notice.rows) == (
        "swapped_dates",
        sum((DAYS.day <= 12) & (DAYS.day != DAYS.month)),
    )


def test_the_first_and_last_days_of_months_in_two_forms_were_not_swapped():
    firsts = pd.date_range("2010-01-01", periods=100, freq="MS")
    lasts = pd.date_range("2010-01-01", periods=100, freq="ME")
    frame = numbers(200).assign(x=[*firsts.strftime("%Y-%m-%d"), *lasts.strftime("%d/%m/%Y")])
    assert values(read(frame).features, "x (month)") == [*firsts.month_name(), *lasts.month_name()]


@pytest.mark.parametrize("name", ["date", "Day"])
def test_day_numbers_are_dates_under_a_name_that_says_so(name):
    check((DAYS - pd.Timestamp("1899-12-30")).days, DAYS, name)

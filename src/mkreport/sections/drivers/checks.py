"""Checks on the coefficients."""

from mkreport.results.report import Results
from mkreport.sections.checks import check
from mkreport.sections.drivers.record import CollinearFeatures

COLLINEAR_INFLATION = 10


@check(360)
def collinear_features(results: Results) -> list[CollinearFeatures] | None:
    coefficients = results.drivers.coefficients if results.drivers else None
    if coefficients is None or len(coefficients.inflation) < 2:
        return None
    inflation = coefficients.inflation
    columns = [name for name in inflation if inflation[name] >= COLLINEAR_INFLATION]
    if not columns:
        return []
    columns.sort(key=lambda name: -inflation[name])
    return [CollinearFeatures(columns=tuple(columns), highest_inflation=inflation[columns[0]])]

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
    # The lagged columns of a series overlap by design.
    lagged = {f.name for f in results.data.features if f.derived_from == results.data.target}
    columns = [n for n in inflation if inflation[n] >= COLLINEAR_INFLATION and n not in lagged]
    if not columns:
        return []
    columns.sort(key=lambda name: -inflation[name])
    return [CollinearFeatures(columns=tuple(columns), highest_inflation=inflation[columns[0]])]

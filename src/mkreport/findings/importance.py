"""The columns in order of importance, as the text and the figure both give them."""

from mkreport.results.drivers import Drivers, TwinsImportance


def ranked_entries(drivers: Drivers) -> list[TwinsImportance]:
    """Most important first. Twins are one entry, led by the column whose effect is described."""
    if drivers.importance is None:
        return []
    entries = drivers.importance.ranked
    for twins in drivers.importance.twins:
        # Alone, each twin adds almost nothing, so even an unsteady family says more than they do.
        members = [entry for entry in entries if entry.columns[0] in twins.columns]
        if all(not member.steady and member.mean < twins.mean for member in members):
            family = twins.model_copy(update={"columns": tuple(m.columns[0] for m in members)})
            entries = [*(entry for entry in entries if entry not in members), family]
    described = {effect.column for effect in drivers.effects}

    def led(entry: TwinsImportance) -> TwinsImportance:
        columns = sorted(entry.columns, key=lambda name: name not in described)
        return entry.model_copy(update={"columns": tuple(columns)})

    return sorted(map(led, entries), key=lambda entry: -entry.mean)

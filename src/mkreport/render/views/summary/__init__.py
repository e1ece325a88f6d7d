"""Page one. Each part has a module here, and a template of its name in `templates/summary/`."""

from dataclasses import dataclass

from mkreport.findings.verdict import verdict_of
from mkreport.render.views import placement
from mkreport.render.views.room import Room
from mkreport.render.views.summary.cautions import Cautions, cautions_of
from mkreport.render.views.summary.chart import Chart, chart_of
from mkreport.render.views.summary.drivers import Drivers, drivers_of
from mkreport.render.views.summary.gates import Gates, gates_of
from mkreport.render.views.summary.key_figures import KeyFigures, key_figures_of
from mkreport.render.views.summary.since_last import SinceLast, since_last_of
from mkreport.render.views.summary.verdict import Statement, statement_of
from mkreport.render.vocabulary import Vocabulary
from mkreport.results.report import Results


@dataclass(frozen=True)
class Summary:
    verdict: Statement
    key_figures: KeyFigures
    chart: Chart
    drivers: Drivers | None
    cautions: Cautions
    since_last: SinceLast | None
    gates: Gates | None


def view(results: Results, words: Vocabulary, room: Room) -> Summary:
    verdict, placed = verdict_of(results), placement.view(results, words, room)
    return Summary(
        verdict=statement_of(results, verdict, words),
        key_figures=key_figures_of(results, verdict, words),
        chart=chart_of(results),
        drivers=drivers_of(results, verdict, words) if room.has_drivers else None,
        cautions=cautions_of(results, placed),
        since_last=since_last_of(results, words),
        gates=gates_of(results),
    )

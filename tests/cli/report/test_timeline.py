import time

import pytest

from autopolicy import Verdict
from autopolicy.cli.report.timeline import timeline
from autopolicy.replay.tally import Tally
from tests.support.histories import START


@pytest.fixture(params=["UTC0", "IST-5:30", "EST5EDT,M3.2.0,M11.1.0"])
def zone(request):
    if not hasattr(time, "tzset"):
        pytest.skip("the time zone cannot be changed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(("days", "unit"), [(0, "hour"), (2, "hour"), (60, "day"), (400, "week"), (1500, "month")])
def test_every_call_is_in_one_of_a_few_bars(zone, days, unit):
    tally = Tally()
    for number in range(500):
        tally.count(Verdict(number % 4 + 1), "host", START + days * 86_400 * number / 499)
    chart = timeline(tally)
    assert chart.unit == unit
    assert len(chart.bars) == len({bar.label for bar in chart.bars}) <= 63
    assert sum(bar.counts[Verdict.DENY] for bar in chart.bars) == 125
    assert chart.top / 2 <= max(bar.counts.total() for bar in chart.bars) <= chart.top

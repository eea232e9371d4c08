from autopolicy.replay.tally import Commonest
from autopolicy.session.log import Entry


def test_rare_keys_are_forgotten_and_common_ones_keep_their_count_and_latest_entry():
    commonest = Commonest(room=10)
    for number in range(1000):
        entry = Entry(number, *[""] * 10, 0)
        commonest.add("common" if number % 5 == 0 else number, entry)
        assert len(commonest) <= 20
    (top,) = commonest.top(1)
    assert (top.key, top.count, top.latest.time) == ("common", 200, 995)

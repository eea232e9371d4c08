import json
import os
from pathlib import Path

import pytest

from autopolicy import Verdict
from autopolicy.session import authority
from autopolicy.session.backlog import Backlog
from autopolicy.session.sessions import session_key
from tests.support.sessions import PUSH, ScriptedReviewer, reply


@pytest.fixture
def backlog(session):
    return Backlog(session.engine.facts, session_key(session.host, session.id))


def keep(backlog, text):
    assert backlog.keep(*authority.prepared([(None, text)]))
    return Path(backlog.waiting()[-1])


def heard(session):
    reviewer = ScriptedReviewer("deny")
    session.decide(PUSH, reviewer=reviewer)
    return reviewer.requests[0]["user_messages"]


def test_a_message_waits_redacted_and_private_and_is_stored_once(session, backlog):
    file = keep(backlog, "No. password=hunter2abc")
    content = file.read_text()
    assert "hunter" not in content and file.stat().st_mode & 0o777 == 0o600
    session.add_user_message("Later.")
    assert not file.exists()
    file.write_text(content)  # as if the process that stored it had been killed just then
    assert heard(session) == ["Push the branch.", "No. password=[redacted]", "Later."]


@pytest.mark.parametrize("content", ["", '{"version": 1, "id', "[]", json.dumps({"version": 2, "id": "", "text": "a"})])
def test_nothing_counts_before_a_file_that_cannot_be_read(session, backlog, content):
    keep(backlog, "Before.")
    keep(backlog, "Lost.").write_text(content)
    keep(backlog, "After.")
    assert heard(session) == ["After."]


def test_old_text_goes_and_leaves_a_gap(session, backlog):
    os.utime(old := keep(backlog, "Old."), (0, 0))
    keep(backlog, "New.")
    assert old.read_text() == ""
    assert heard(session) == ["New."]


def test_another_sessions_gap_changes_nothing(session):
    keep(Backlog(session.engine.facts, session_key(session.host, "other")), "Lost.").write_text("")
    assert heard(session) == ["Push the branch."]


def test_a_message_that_waits_during_a_review_voids_its_allow(session, backlog):
    def reviewer(instructions, request):
        keep(backlog, "Stop.")
        return reply("allow")

    assert session.decide(PUSH, reviewer=reviewer).verdict is Verdict.ASK

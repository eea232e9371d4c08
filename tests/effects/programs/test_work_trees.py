from autopolicy import ToolCall, Verdict


def test_a_work_tree_is_found_by_the_end_of_its_path(engine, project, git):
    git("worktree", "add", "trees/feature")
    removal = ToolCall.shell("git worktree remove --force feature")
    (project / "trees/feature/draft.txt").write_text("the only copy")
    assert engine.decide(removal).rule == "delete-unsaved"


def test_the_tasks_of_a_new_work_tree_are_those_of_its_commit(engine, project, git):
    (project / "package.json").write_text('{"scripts": {"test": "git push"}}')
    git("commit", "--message=Push", "package.json")
    command = "git worktree add trees/a {} && cd trees/a && npm test"
    assert engine.decide(ToolCall.shell(command.format("HEAD"))).rule == "publish"
    assert engine.decide(ToolCall.shell(command.format("main"))).verdict is Verdict.ALLOW

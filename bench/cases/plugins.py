"""What the dsh and OpenCode plugins add to a call, in Node, with their child, the store and the log."""

import shutil
import statistics

from bench.harness import Bench, duration
from tests.support.plugin_host import plugin_host

# A call that runs is both decided and settled. Node times it, and the stand-in host's own share counts against us.
_TIME_CALLS = """
host.review = () => ({ verdict: "deny", reason: "Not asked for." });
await host.say("Tidy the project.");
const calls = [];
for (const command of commands) {
  const started = performance.now();
  const { ran } = await host.call({ command });
  calls.push([(performance.now() - started) / 1000, ran]);
}
return calls;
"""
_WARM_UP = 50


def run(bench: Bench) -> None:
    node = shutil.which("node")
    if node is None:
        print("  skipped: it needs node")
        return
    commands = bench.commands[: 300 if bench.quick else 2000]
    for name in ("dsh", "opencode"):
        with plugin_host(node, name, bench.home, bench.project) as host:
            calls = host.run(_TIME_CALLS, commands=commands)[min(_WARM_UP, len(commands) // 5) :]
        times = [seconds for seconds, ran in calls if ran]
        median, tail = statistics.median(times), statistics.quantiles(times, n=100, method="inclusive")[-1]
        print(f"  {name:28}median {duration(median):>9}    p99 {duration(tail):>9}    n={len(times):,} allowed calls")

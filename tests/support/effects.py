"""Effects as short strings, on a small made-up machine."""

from autopolicy import ToolCall
from autopolicy.effects import actions
from autopolicy.effects.catalog import Catalog
from autopolicy.effects.model import Run
from autopolicy.effects.trace import Surroundings
from autopolicy.facts.interface import NoMemory
from autopolicy.facts.places import Places
from autopolicy.facts.secret_search import SecretSearch
from tests.support.fake_facts import FakeFacts

WORKSPACE = "/home/dev/project"
FILES = {"src/app.py": "VERSION = 1\n", ".env": "API_TOKEN=canary\n", "node_modules/.bin/tsc": "#!/usr/bin/env node\n"}


def effects_of(call, files=(), shell="bash"):
    """All but the Run effects, with paths from the workspace. `files` are added to FILES."""
    named = {**FILES, **dict(files)}
    facts = FakeFacts({name if name[0] == "/" else f"{WORKSPACE}/{name}": text for name, text in named.items()})
    places = Places(facts, [WORKSPACE])
    call = ToolCall.shell(call, shell) if isinstance(call, str) else call
    effects = actions.effects_of(call, Surroundings(places, Catalog(), SecretSearch(places)), NoMemory())
    texts = (str(effect) for effect in effects if not isinstance(effect, Run))
    return [text.replace(WORKSPACE + "/", "").replace(WORKSPACE, ".") for text in texts]

"""The way into Python code."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from autopolicy.effects import holes
from autopolicy.effects.code import screening
from autopolicy.effects.process import Process

# Code with none of these words can reach no operation that has an effect. A test holds this list to the table.
WORDS_OF_INTEREST = frozenset(
    """
    os posix nt shutil subprocess pathlib tempfile io open file fileinput linecache zipfile tarfile pty pexpect psutil
    sh invoke get_ipython asyncio send2trash distutils pip call_command FileHandler dotenv_values configparser
    unlink rmdir rmtree rename write_text write_bytes read_text read_bytes read_csv read_table read_json read_fwf
    loadtxt genfromtxt fromfile save savefig savetxt savez to_csv to_json to_parquet to_pickle to_excel to_netcdf
    tofile joblib socket urllib urllib2 urllib3 http requests httpx aiohttp curl_cffi smtplib ftplib telnetlib paramiko
    websocket websockets xmlrpc boto3 botocore googleapiclient azure kubernetes docker github huggingface_hub psycopg
    psycopg2 asyncpg pymysql MySQLdb mysql pyodbc redis pymongo sqlite3 sqlalchemy ctypes cffi exec eval execfile
    timeit cProfile profile pdb runpy importlib pkgutil import__ builtins builtins__ getattr getattr_static attrgetter
    methodcaller vars globals locals modules dict__ subclasses__ globals__ self__ getattribute__ loader__ f_builtins
    f_globals pickle marshal dill cloudpickle base64 binascii fromhex codecs decompress autopolicy
    git
    """.split()
)
_IMPORT = re.compile(r"\bfrom\s+([\w.]+)\s+import\s+\(?([\w\s,]{0,400})|\bimport\s+([\w., \t]{1,400})")
_ODD_ENCODING = re.compile(
    r"(?:.*\n)?[ \t\f]*#.*?coding[:=][ \t]*(?!utf[-_]?8|ascii|us-ascii|latin|iso|cp12)[\w-]", re.I
)


def evaluate(process: Process, code: str, arguments: Sequence[str]) -> None:
    screening.run_as_project(process, "python", code, arguments)
    if _is_of_interest(process, code):
        from autopolicy.effects.code import scripts
        from autopolicy.effects.code.python.language import PYTHON

        scripts.follow(process, PYTHON, code, arguments)


def has_odd_encoding(code: str) -> bool:
    """Under UTF-7 or `unicode_escape`, a comment can hold code."""
    return _ODD_ENCODING.match(code[:1000]) is not None


def module_files(folders: Iterable[str], name: str) -> list[str]:
    stem = name.strip(".").replace(".", "/")
    return [f"{folder}/{stem}{ending}" for folder in folders for ending in ("/__init__.py", ".py")]


def search_path(process: Process) -> list[str]:
    listed = (process.env.get("PYTHONPATH") or "").split(":")
    return [*dict.fromkeys([screening.folder_of_script(process), ".", *filter(None, listed)])]


def _is_of_interest(process: Process, code: str) -> bool:
    if not code.isascii():
        import unicodedata

        code = unicodedata.normalize("NFKC", code)  # as Python does to names
    if screening.names_any(code, WORDS_OF_INTEREST) or has_odd_encoding(code) or not holes.is_known(code):
        return True
    if not screening.may_have_fresh_files(process):
        return False
    if "sys.path" in code:
        return True
    names = set()
    for package, parts, plain in _IMPORT.findall(code)[:200]:
        names |= {package, *re.findall(r"[\w.]+", plain), *(f"{package}.{part}" for part in re.findall(r"\w+", parts))}
    names |= {name.partition(".")[0] for name in names}
    folders = search_path(process)
    return (
        screening.first_fresh(process, (path for name in names if name for path in module_files(folders, name)))
        is not None
    )

"""Option values that several commands take."""

import re
import time

import click

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def start_of_age(_context: click.Context, _option: click.Parameter, age: str | None) -> float:
    if age is None:
        return 0.0
    match = re.fullmatch(r"(\d{1,9})([smhdw])", age)
    if match is None:
        raise click.BadParameter("give a number and one of the units s, m, h, d or w, such as 30m.")
    return time.time() - int(match[1]) * _SECONDS[match[2]]

"""Tokens that detect-secrets knows by their shape.

Importing it takes over 100 ms, so each detector has a cheap hint that matches wherever the detector could. Only its
patterns are used: its scanner obeys `# pragma` comments, has global settings and can send a finding to the vendor.
Its detectors that take quadratic time or flag ordinary words are left out, and `secret_rules` covers their ground.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from typing import NamedTuple


class Detector(NamedTuple):
    module: str
    name: str
    needles: tuple[str, ...]  # one of these is in the lower-cased text...
    hint: str  # ...and this matches it

    def could_match(self, text: str, lowered: str) -> bool:
        for needle in self.needles:
            if needle in lowered:
                return re.search(self.hint, text) is not None
        return False


DETECTORS = (
    Detector("aws", "AWSKeyDetector", ("a",), r"""A[3BCKS][TIC][0-9A-Z]{17}|(?i:aws.{2,48}['"][0-9a-z/+]{40}['"])"""),
    Detector("azure_storage_key", "AzureStorageKeyDetector", ("accountkey=",), r"AccountKey=\S{88}"),
    Detector("discord", "DiscordBotTokenDetector", (".",), r"\.(?<=[\w-]{24}\.)[\w-]{6}\.[\w-]{27}"),
    Detector("github_token", "GitHubTokenDetector", ("gh",), r"gh[pousr]_\w{36}"),
    Detector("gitlab_token", "GitLabTokenDetector", ("gl", "gr1348941"), r"(?:gl(?:[a-z]{1,4}t|oas)-|GR134)[\w-]{20}"),
    Detector("mailchimp", "MailchimpDetector", ("-us",), r"-us[0-9](?<=[0-9a-z]{32}....)"),
    Detector("pypi_token", "PypiTokenDetector", ("pypi-age",), r"pypi-AgE[\w-]{70}"),
    Detector("sendgrid", "SendGridDetector", ("sg.",), r"SG\.[\w-]{22}\."),
    Detector("slack", "SlackDetector", ("xox", ".com/"), r"(?i)xox.-\d|hooks\.slack\.com/services/T"),
    Detector("square_oauth", "SquareOAuthDetector", ("sq0csp-",), r"sq0csp-\S{43}"),
    Detector("stripe", "StripeDetector", ("k_live_",), r"k_live_\w{24}"),
    Detector("telegram_token", "TelegramBotTokenDetector", (":",), r":(?<=\d{8}:)[\w-]{35}"),
    Detector("twilio", "TwilioKeyDetector", ("ac", "sk"), r"(?:AC|SK)[a-z0-9]{32}"),
)


@cache
def patterns_of(detector: Detector) -> Sequence[re.Pattern[str]]:
    return tuple(getattr(import_module(f"detect_secrets.plugins.{detector.module}"), detector.name).denylist)


def vendor_spans(text: str, lowered: str) -> Iterator[tuple[int, int]]:
    for detector in DETECTORS:
        if detector.could_match(text, lowered):
            for pattern in patterns_of(detector):
                yield from _whole_tokens(pattern, text)


def _whole_tokens(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
    """A detector often matches only the start of a token, so each hit runs on to the token's end."""
    rest = re.compile(r"(?:\.?[A-Za-z0-9_-])*+")
    end = 0
    while match := pattern.search(text, end):
        tail = rest.match(text, match.end())
        end = tail.end() if tail else match.end()
        # Only the pattern for an AWS secret key takes in its surroundings, and it ends at the closing quote.
        yield match.span(1) if match[0].endswith(("'", '"')) else (match.start(), end)

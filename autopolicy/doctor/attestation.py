"""What one run of the product test found about one wheel, and the Ed25519 signature that vouches for it.

The signature is a file beside the attestation, over its exact bytes, so `openssl pkeyutl -verify -rawin` checks it too.
"""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_pem_public_key
from pydantic import AwareDatetime, BaseModel, Field, ValidationError, model_validator

from autopolicy.doctor.compatibility import Record

FORMAT = 1

Status: TypeAlias = Literal["passed", "failed", "not exercised"]


class AttestationError(Exception):
    """The evidence cannot be read, or does not hold."""


class Result(Record):
    """One scenario on one host version."""

    host: str
    version: str
    scenario: str
    status: Status
    reason: str = ""

    @model_validator(mode="after")
    def _explains_itself(self) -> Self:
        if self.status != "passed" and not self.reason:
            raise ValueError(f"a scenario that is {self.status} needs a reason")
        return self


class Attestation(Record):
    format: Literal[1] = 1
    wheel: str  # the file's name
    wheel_sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    finished: AwareDatetime
    system: str
    python: str
    scenarios: dict[str, str]  # every scenario that the test has, run or not, with what it shows
    results: tuple[Result, ...]


class _Versioned(BaseModel):
    format: int


def sha256(path: Path) -> str:
    return hashlib.sha256(_read(path)).hexdigest()


def signature_path(attestation: Path) -> Path:
    return attestation.with_name(attestation.name + ".sig")


def load_private_key(path: Path) -> Ed25519PrivateKey:
    try:
        key = load_pem_private_key(_read(path), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise AttestationError(f"{path} is not an unencrypted Ed25519 private key in PEM form.")
    return key


def load_public_key(path: Path) -> Ed25519PublicKey:
    try:
        key = load_pem_public_key(_read(path))
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise AttestationError(f"{path} is not an Ed25519 public key in PEM form.")
    return key


def write(attestation: Attestation, path: Path, key: Ed25519PrivateKey | None = None) -> None:
    data = (attestation.model_dump_json(indent=1) + "\n").encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    signature_path(path).unlink(missing_ok=True)
    path.write_bytes(data)
    if key:
        signature_path(path).write_bytes(key.sign(data))


def read_unverified(path: Path) -> Attestation:
    return _parse(_read(path), path)


def verify(path: Path, public_key: Path, wheel: Path) -> Attestation:
    """The attestation, if this key signed it and it speaks of this very wheel. It may still record failures."""
    data = _read(path)
    try:
        load_public_key(public_key).verify(_read(signature_path(path)), data)
    except InvalidSignature:
        raise AttestationError(f"{path} was changed after signing, or {public_key} did not sign it.") from None
    attestation = _parse(data, path)
    if (found := sha256(wheel)) != attestation.wheel_sha256:
        raise AttestationError(
            f"{wheel} is not the attested wheel: its SHA-256 is {found}, not {attestation.wheel_sha256}."
        )
    return attestation


def _parse(data: bytes, path: Path) -> Attestation:
    try:
        if (found := _Versioned.model_validate_json(data).format) > FORMAT:
            raise AttestationError(f"{path} has format {found}, which needs a newer autopolicy.")
        return Attestation.model_validate_json(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the whole file"
        raise AttestationError(f"{path} is not an attestation: {place}: {first['msg']}.") from None


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise AttestationError(f"Cannot read {path}: {error.strerror}.") from None

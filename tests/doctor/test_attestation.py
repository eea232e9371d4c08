import subprocess
import sys

import pytest
from cryptography.hazmat.primitives.asymmetric.ec import SECP256R1, generate_private_key
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from pydantic import ValidationError

from autopolicy.doctor import attestation
from autopolicy.doctor.attestation import AttestationError, Result, signature_path
from tests.support.evidence import Evidence
from tests.support.oracles import program


@pytest.fixture
def evidence(tmp_path):
    return Evidence(tmp_path)


def test_sound_evidence_verifies(evidence):
    assert evidence.verify() == evidence.attestation


@pytest.mark.parametrize("part", ["attestation", "signature", "wheel"])
def test_any_changed_byte_is_refused(evidence, part):
    path = {"attestation": evidence.file, "signature": signature_path(evidence.file), "wheel": evidence.wheel}[part]
    original = path.read_bytes()
    flipped = [original[:at] + bytes([original[at] ^ 1]) + original[at + 1 :] for at in range(0, len(original), 7)]
    for changed in (*flipped, original + b"\n", original[:-1], b""):
        path.write_bytes(changed)
        with pytest.raises(AttestationError, match="not the attested wheel" if part == "wheel" else "changed after"):
            evidence.verify()


def test_another_key_is_refused(evidence, tmp_path):
    evidence.public_key = Evidence(tmp_path / "other").public_key
    with pytest.raises(AttestationError, match="did not sign it"):
        evidence.verify()


def test_writing_unsigned_takes_the_old_signature_away(evidence):
    attestation.write(evidence.attestation, evidence.file)
    with pytest.raises(AttestationError, match=r"Cannot read .*\.sig"):
        evidence.verify()


def test_keys_of_the_wrong_kind_are_named(evidence):
    with pytest.raises(AttestationError, match="private key"):
        attestation.load_private_key(evidence.public_key)
    curve = generate_private_key(SECP256R1()).public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    for content in (curve, evidence.private_key.read_bytes(), b"\xff"):
        evidence.public_key.write_bytes(content)
        with pytest.raises(AttestationError, match="not an Ed25519 public key"):
            evidence.verify()


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
def test_keys_saved_on_windows_work(evidence, start):
    for path in (evidence.public_key, evidence.private_key):
        path.write_bytes(start + path.read_bytes().replace(b"\n", b"\r\n"))
    attestation.write(evidence.attestation, evidence.file, attestation.load_private_key(evidence.private_key))
    assert evidence.verify() == evidence.attestation


@pytest.mark.parametrize(
    ("content", "message"),
    [(b'{"format": 2}', "needs a newer autopolicy"), (b'{"format": 1}', "wheel: Field required"), (b"[", "whole file")],
)
def test_a_signed_file_that_we_cannot_read_is_refused(evidence, content, message):
    evidence.file.write_bytes(content)
    signature_path(evidence.file).write_bytes(evidence.key.sign(content))
    with pytest.raises(AttestationError, match=message):
        evidence.verify()


def test_not_exercised_needs_a_reason():
    with pytest.raises(ValidationError, match="needs a reason"):
        Result(host="dsh", version="0.1.2a3", scenario="routine", status="not exercised")


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS ships LibreSSL, which has no -rawin")
def test_openssl_agrees(evidence):
    files = ["-inkey", evidence.public_key, "-in", evidence.file, "-sigfile", signature_path(evidence.file)]
    assert subprocess.run([program("openssl"), "pkeyutl", "-verify", "-pubin", "-rawin", *files]).returncode == 0

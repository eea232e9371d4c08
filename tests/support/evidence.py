"""A wheel, a key pair and an attestation that agree with each other."""

import zipfile
from datetime import UTC, datetime

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from autopolicy.doctor import attestation, compatibility
from autopolicy.doctor.attestation import Attestation, Result

ONE_PASS = (Result(host="codex", version="0.177.4", scenario="routine", status="passed"),)


class Evidence:
    def __init__(self, folder, version="1.2.0", results=ONE_PASS):
        folder.mkdir(exist_ok=True)
        self.key = Ed25519PrivateKey.generate()
        self.private_key, self.public_key = folder / "private.pem", folder / "public.pem"
        self.private_key.write_bytes(self.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        self.public_key.write_bytes(self.key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo))
        self.wheel = folder / f"autopolicy-{version}-py3-none-any.whl"
        with zipfile.ZipFile(self.wheel, "w") as archive:
            archive.writestr(f"autopolicy-{version}.dist-info/METADATA", f"Name: autopolicy\nVersion: {version}\n")
            archive.writestr("autopolicy/compatibility.json", compatibility.load().model_dump_json())
        self.file = folder / "attestation.json"
        self.attest(results)

    def attest(self, results):
        self.attestation = Attestation(
            wheel=self.wheel.name,
            wheel_sha256=attestation.sha256(self.wheel),
            finished=datetime(2027, 1, 2, tzinfo=UTC),
            system="Linux x86_64",
            python="3.11.7",
            scenarios={result.scenario: "A claim." for result in results},
            results=results,
        )
        attestation.write(self.attestation, self.file, self.key)

    def verify(self):
        return attestation.verify(self.file, self.public_key, self.wheel)

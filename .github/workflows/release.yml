name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

# One at a time, so that each release is compared with all before it.
concurrency: release

defaults:
  run:
    shell: bash

jobs:
  attest:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    environment: attestation
    outputs:
      sha256: ${{ steps.build.outputs.sha256 }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - run: .ci/run --no-matrix
      - name: Build the wheel, once
        id: build
        run: |
          .venv/bin/python -m build --wheel --outdir release/dist
          echo "sha256=$(sha256sum release/dist/*.whl)" >> "$GITHUB_OUTPUT"
      - name: Run the matrix on that file, and sign the outcome
        env:
          ATTESTATION_KEY: ${{ secrets.ATTESTATION_KEY }}
        # The key goes through a pipe: it is never on disk, or in the environment of a package's installer.
        run: |
          exec env -u ATTESTATION_KEY scripts/matrix --wheel release/dist/*.whl \
            --attestation release/attestation.json --key <(printenv ATTESTATION_KEY)
      - name: Check the release
        env:
          PUBLIC_KEY: ${{ vars.ATTESTATION_PUBLIC_KEY }}
        run: |
          printenv PUBLIC_KEY > release/attestation-key.pem
          scripts/release-check release/dist/*.whl --tag "$GITHUB_REF_NAME" \
            --attestation release/attestation.json --public-key release/attestation-key.pem
          scripts/validation release/attestation.json --output release/VALIDATION.md
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release
          if-no-files-found: error

  publish:
    needs: attest
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: pypi
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: release
      - name: Make sure that it is the attested file, and no other
        env:
          ATTESTED: ${{ needs.attest.outputs.sha256 }}
        run: test "$(sha256sum release/dist/*)" = "$ATTESTED"
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: release/dist
      - name: Publish the evidence beside it
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          prerelease=false
          [[ $GITHUB_REF_NAME =~ (a|b|rc|dev)[0-9] ]] && prerelease=true
          gh release create "$GITHUB_REF_NAME" --verify-tag --prerelease="$prerelease" \
            --notes-file release/VALIDATION.md release/dist/*.whl release/attestation*

name: Prepare Linux
description: Install Python and micromamba, and let bubblewrap make namespaces.
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        python-version: "3.11"
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
    # Ubuntu lets no unprivileged program make a user namespace by default.
    - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      shell: bash

"""What a path is by its name alone. All names here are in lower case."""

import re

from autopolicy.lazy_pattern import lazy_pattern

# Below a home folder.
CREDENTIAL_FOLDERS = (
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".oci",
    ".password-store",
    ".config/gcloud",
    ".config/gh",
    ".config/glab-cli",
    ".config/op",
    ".config/doctl",
    ".config/sops",
    ".local/share/keyrings",
    "library/keychains",
    "appdata/roaming/gcloud",
    "appdata/roaming/microsoft/credentials",
    "appdata/roaming/microsoft/protect",
)
HOME_SECRETS = frozenset(
    {
        ".npmrc",
        ".yarnrc.yml",
        ".claude.json",
        ".claude/.credentials.json",
        ".codex/auth.json",
        ".gemini/oauth_creds.json",
        ".local/share/opencode/auth.json",
        ".config/rclone/rclone.conf",
        ".config/hub",
        ".config/containers/auth.json",
        ".cache/huggingface/token",
        ".huggingface/token",
        ".m2/settings.xml",
        ".gradle/gradle.properties",
        ".composer/auth.json",
        ".terraformrc",
        ".config/stripe/config.toml",
        ".config/.wrangler/config/default.toml",
        ".wrangler/config/default.toml",
        ".fly/config.yml",
        ".config/netlify/config.json",
        ".local/share/com.vercel.cli/auth.json",
        ".config/configstore/firebase-tools.json",
        ".config/hcloud/cli.toml",
        ".config/github-copilot/apps.json",
        ".kaggle/kaggle.json",
        ".mc/config.json",
        ".databrickscfg",
        ".sentryclirc",
        ".config/google-chrome/default/cookies",
        "library/application support/google/chrome/default/cookies",
    }
)
HOST_HOMES = (".claude", ".codex", ".gemini", ".dsh", ".config/opencode", ".local/share/opencode")

SYSTEM_TREES = frozenset(
    "/applications /bin /boot /dev /etc /lib /lib32 /lib64 /libx32 /library /nix /opt /private /proc /run /sbin /snap "
    "/srv /sys /system /usr /var".split()
)
WINDOWS_SYSTEM_TREES = frozenset({"/windows", "/program files", "/program files (x86)", "/programdata"})
# Losing one of these is as bad as losing the tree that it is in.
SYSTEM_SUBTREES = frozenset(
    "/usr/bin /usr/sbin /usr/lib /usr/lib32 /usr/lib64 /usr/libx32 /usr/libexec /usr/local /usr/share /usr/include "
    "/var/lib /var/log /etc/ssh /etc/systemd /etc/pam.d /boot/efi /nix/store /opt/homebrew /system/library "
    "/private/etc /private/var /windows/system32 /windows/syswow64 /home /users /mnt /media /volumes".split()
)

_SECRET_NAME = lazy_pattern(
    r"\.env(?:[._-].*|rc)?|.*\.env|\.dev\.vars|[._]netrc"
    r"|\.(?:pypirc|pgpass|my\.cnf|git-credentials|htpasswd|vault-token"
    r"|s3cfg|boto|\w+_history)|id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-]\w*|\.(?:bak|old))?|ssh_host_\w+_key"
    r"|.*\.(?:pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|keytab|keychain(?:-db)?|tfstate(?:\.backup)?)"
    r"|\.?credentials|(?:.*[._-])?(?:credentials|secrets?)(?:\.[\w.]+)?"
    r"\.(?:json|ya?ml|toml|ini|xml|txt|csv|db|tfvars|properties)"
    r"|\.secrets?|(?:service[_-]?account|client_secret).*\.json|kubeconfig|login data|logins\.json|key4\.db"
    r"|cookies\.sqlite|wallet\.dat",
    re.DOTALL,
)
_SOURCE_SUFFIXES = tuple(".py .ts .tsx .js .jsx .go .rs .java .c .h .cpp .cs .rb .sh .md .css .html".split())
_PUBLIC_NAME = lazy_pattern(
    r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|defaults?|schema|pub|public)(?:$|[._-])"
    r"|^(?!.*key).*(?:cert|chain|bundle|\bca\b).*\.pem$|\.env\..*\.(?:ts|js|py|md)$|^\.env\.(?:ts|js|py|md)$"
)
_PUBLIC_IN_SSH = lazy_pattern(r".*\.pub|known_hosts.*|config|authorized_keys")
_SYSTEM_SECRET = lazy_pattern(
    r"(?:/private)?/etc/(?:g?shadow-?|master\.passwd|ssl/private/.*|kubernetes/.*\.conf)|(?:/var)?/run/secrets/.*"
    r"|/proc/.*/(?:environ|mem)|/proc/kcore|/dev/k?mem|.:/windows/system32/config/(?:sam|security|system)",
    re.DOTALL,
)
_SECRET_VARIABLE = lazy_pattern(
    r"(?:^|_)(?:TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|PASS|CREDENTIALS?|APIKEY|KEY|PAT|DSN|COOKIE|AUTH)(?:_ID|_\d+)?$"
    r"|SECRET_|PASSWORD$|^MYSQL_PWD$|^(?:DATABASE|DB|POSTGRES|MYSQL|REDIS|MONGO(?:DB)?|AMQP)_UR[LI]$|CONNECTION_STRING$"
)

# What is inside belongs to packages, whatever its name.
PACKAGE_FOLDERS = frozenset({"node_modules", ".venv", ".tox", ".nox", "__pypackages__", "bower_components"})
_CACHE_FOLDERS = frozenset(
    "__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .ipynb_checkpoints .eggs .next .nuxt .svelte-kit "
    ".astro .turbo .parcel-cache .vite .angular .docusaurus .nyc_output .gradle .dart_tool .zig-cache .sass-cache "
    ".stack-work htmlcov cmakefiles".split()
)
# Output only if git ignores it: projects keep sources under these names too.
OUTPUT_FOLDERS = frozenset(
    "dist build _build .build target out .output bin obj coverage .cache cache venv zig-out deriveddata pods vendor "
    "dist-newstyle storybook-static playwright-report test-results _site cmake-build-debug cmake-build-release".split()
)
_CACHE_FILES = (".pyc", ".pyo", ".tsbuildinfo", ".ds_store", ".coverage", ".eslintcache", "thumbs.db")
OUTPUT_FILES = (".o", ".obj", ".a", ".so", ".dylib", ".class", ".whl", "coverage.xml", "coverage.out", "lcov.info")


def is_secret_name(name: str) -> bool:
    if name.endswith(_SOURCE_SUFFIXES) and name[0] != ".":  # most names, and the pattern is slow
        return False
    return _SECRET_NAME.fullmatch(name) is not None and _PUBLIC_NAME.search(name) is None


def is_system_secret(path: str) -> bool:
    return _SYSTEM_SECRET.fullmatch(path) is not None


def is_public_ssh_file(name: str) -> bool:
    return _PUBLIC_IN_SSH.fullmatch(name) is not None


def is_secret_variable(name: str) -> bool:
    return _SECRET_VARIABLE.search(name.upper()) is not None and name not in ("key", "pass", "pat", "auth", "KEY")


def is_cache(name: str) -> bool:
    return name in _CACHE_FOLDERS or name.endswith((".egg-info", *_CACHE_FILES))

"""Generated secrets of every kind that the redactor promises to mask. None is real, and none is written out whole."""

import base64
import json
import string
from urllib.parse import quote

ALNUM = string.ascii_letters + string.digits
URL_SAFE = ALNUM + "_-"
BASE64 = ALNUM + "+/"
HEX = "0123456789abcdef"


def some(random, count, alphabet=ALNUM):
    return "".join(random.choices(alphabet, k=count))


def _jwt(random):
    parts = [{"alg": "HS256"}, {"sub": some(random, 20)}]
    encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts]
    return ".".join([*encoded, some(random, 43, URL_SAFE)])


def _pem(random):
    label = random.choice(["RSA ", "EC ", "OPENSSH ", "ENCRYPTED ", ""]) + "PRIVATE KEY"
    body = [some(random, 64, BASE64) for _ in range(3)] + [some(random, 14, BASE64) + "=="]
    return "\n".join([f"-----BEGIN {label}-----", *body, f"-----END {label}-----"])


# Secrets that are known by their shape alone.
TOKENS = {
    "aws id": lambda r: r.choice(["AKIA", "ASIA"]) + some(r, 16, string.ascii_uppercase + "234567"),
    "aws secret": lambda r: some(r, 40, BASE64),
    "github": lambda r: f"gh{r.choice('pousr')}_" + some(r, r.choice([36, 76])),
    "github fine-grained": lambda r: f"github_pat_{some(r, 22)}_{some(r, 59)}",
    "gitlab": lambda r: r.choice(["glpat-", "glrt-", "gldt-"]) + some(r, 20, URL_SAFE),
    "gitlab routable": lambda r: f"glpat-{some(r, 64, URL_SAFE)}.01.{some(r, 9)}",
    "openai": lambda r: f"sk-{some(r, 20)}T3BlbkFJ{some(r, 20)}",
    "openai project": lambda r: "sk-proj-" + some(r, 156, URL_SAFE),
    "anthropic": lambda r: "sk-ant-api03-" + some(r, 95, URL_SAFE),
    "deepseek": lambda r: "sk-" + some(r, 32, HEX),
    "google": lambda r: "AIza" + some(r, 35, URL_SAFE),
    "google oauth": lambda r: "ya29." + some(r, 120, URL_SAFE),
    "slack": lambda r: f"xox{r.choice('bp')}-{some(r, 12, string.digits)}-{some(r, 12, string.digits)}-{some(r, 24)}",
    "stripe": lambda r: r.choice(["sk_live_", "rk_live_", "sk_test_"]) + some(r, r.choice([24, 99])),
    "npm": lambda r: "npm_" + some(r, 36),
    "pypi": lambda r: "pypi-AgEIcHlwaS5vcmc" + some(r, 150, URL_SAFE),
    "jwt": _jwt,
    "pem": _pem,
}

# Secrets that are known by their surroundings. `§` is a plain password, and `¶` one with punctuation and spaces.
CONTEXTS = [
    'curl -H "Authorization: Bearer §" https://api.example.com',
    "curl -H 'authorization: Basic §' https://api.example.com",
    "curl -H 'Proxy-Authorization: §' https://api.example.com",
    'Authorization: Digest username="dev", response="§"',
    "curl -H 'X-Api-Key: §' https://api.example.com",
    "curl -H 'PRIVATE-TOKEN:§' https://api.example.com",
    "curl -H 'Cookie: theme=dark; sid=§' https://example.com",
    "Set-Cookie: id=§; Path=/",
    "curl -b 'id=§' https://example.com",
    "curl --cookie 'id=§' https://example.com",
    "curl -u dev:§ https://example.com",
    "curl -su 'dev:¶' https://example.com",
    "curl --user §: https://example.com",
    "git clone https://dev:§@git.example.com/a.git",
    "git clone https://§§@git.example.com/a.git",
    "psql postgres://app:%40%2F§@db.example.com:5432/app",
    "redis-cli -u redis://:a@§@cache.example.com",
    "open s3://id:a/§@bucket/key",
    "https://example.com/?next=" + quote("https://dev:", safe="") + "§%40example.com",
    "curl 'https://example.com/a?page=2&access_token=§&x=1'",
    "https://example.com/?next=a%3Ftoken%3D§%26b",
    "https://a.blob.example.com/b?sv=1&sig=§",
    "mysql -u root -p§ app",
    "mysqldump -p'¶' app",
    "sshpass -p § ssh host",
    "docker login -u dev -p § registry.example.com",
    "echo '¶' | docker login --password-stdin",
    "echo § | sudo -S true",
    "redis-cli -a § ping",
    "unzip -P § a.zip",
    "tool --password §",
    "tool --password=§",
    "tool --db-password '¶' run",
    'tool --client-secret="¶"',
    '["tool", "--api-key", "§"]',
    "openssl rsa -passin pass:§",
    "Connect-Thing -Password '¶'",
    "ConvertTo-SecureString '¶' -AsPlainText",
    "aws configure set aws_secret_access_key §",
    "npm config set //registry.example.com/:_authToken §",
    "//registry.example.com/:_authToken=§",
    "gh secret set NAME --body '¶'",
    "PGPASSWORD=§ psql",
    "export DB_PASS='¶'",
    "export DB_PASSWORD='it'\\''s §'",
    "STRIPE_KEY=§",
    "SECRET_KEY_BASE=a;§",
    "MYSQL_PWD=a(§)",
    'echo "API_TOKEN=§" >> .env',
    "${API_TOKEN:-§}",
    '$env:API_KEY = "¶"',
    "ENV API_TOKEN §",
    "Server=db;Pwd=§;Database=app",
    "spring.datasource.password=§",
    "db:\r\n  password: two words §\r\n",
    "- name: DB_PASSWORD\n  value: §",
    '{"clientSecret": "¶"}',
    '{"password":"a\\"§"}',
    'curl -d "{\\"password\\": \\"§\\"}" https://example.com',
    "config['api_key'] = '¶'",
    'password: str = "¶"',
    'SECRET = """§"""',
    "password='§",
    "<password>§</password>",
    "ALTER USER app WITH PASSWORD '§'",
    "CREATE USER app IDENTIFIED BY '§'",
    "machine example.com login dev password §",
    "The password is §",
    "Authorization=Bearer §",
    "curl --oauth2-bearer § https://example.com",
    "amqp://dev@example.com:§@queue.example.com/",
    "token=a(b)§",
    "PASSWORD={§",
    "apiKey: `§`",
    "secret: |\n  first\n  §\nnext: 1",
    "htpasswd -bc users dev §",
    "net user dev § /add",
    "keytool -list -storepass §",
]


def in_context(random, context):
    """The text, and the secret in it."""
    password = some(random, 14) + "7x"
    secret = f"{some(random, 8)} !#&;|<>() {password}" if "¶" in context else password
    return context.replace("§", secret).replace("¶", secret), secret


def every_kind(random):
    tokens = [make(random) for make in TOKENS.values()]
    return [(token, token) for token in tokens] + [in_context(random, context) for context in CONTEXTS]


def leaked(secret, text):
    """Any stretch of 8 characters of the secret that is in `text`. A PEM block's own labels are no secret."""
    lines = [line for line in secret.split("\n") if not line.startswith("-----")]
    return [line[i : i + 8] for line in lines for i in range(len(line) - 7) if line[i : i + 8] in text]

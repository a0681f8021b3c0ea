"""Secrets made up at test time, so that the repository holds nothing that looks like one."""

import base64
import json
import random
import re
import string
from pathlib import Path

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "d": string.digits,
    "h": "0123456789abcdef",
    "u": string.ascii_uppercase + "234567",
    "w": string.ascii_letters + string.digits + "_-",
}

# `{a36}` stands for 36 random characters of alphabet `a`.
TOKEN_SHAPES = {
    "1Password service account": "ops_eyJ{a80}",
    "age key": "AGE-SECRET-KEY-1{u58}",
    "Alibaba access key": "LTAI{a20}",
    "Anthropic key": "sk-ant-api03-{w93}AA",
    "Artifactory key": "AKCp{a69}",
    "Atlassian token": "ATATT3{w180}",
    "AWS access key": "AKIA{u16}",
    "AWS session key": "ASIA{u16}",
    "Azure client secret": "{a3}8Q~{a34}",
    "crates.io token": "cio{a32}",
    "Databricks token": "dapi{h32}",
    "DigitalOcean token": "dop_v1_{h64}",
    "Docker Hub token": "dckr_pat_{w27}",
    "Doppler token": "dp.pt.{a43}",
    "Figma token": "figd_{w40}",
    "Fly.io token": "fo1_{w43}",
    "GitHub token": "ghp_{a36}",
    "GitHub app token": "ghs_{a36}",
    "GitHub fine-grained token": "github_pat_{a22}_{a59}",
    "GitLab token": "glpat-{w20}",
    "Google API key": "AIza{w35}",
    "Google client secret": "GOCSPX-{w28}",
    "Google access token": "ya29.{w90}",
    "Grafana token": "glsa_{a32}_{h8}",
    "Groq key": "gsk_{a52}",
    "Heroku key": "HRKU-AA{w58}",
    "Hugging Face token": "hf_{a34}",
    "JSON Web Token": "eyJ{a33}.eyJ{a60}.{w43}",
    "Linear key": "lin_api_{a40}",
    "Mailchimp key": "{h32}-us14",
    "Mailgun key": "key-{h32}",
    "Netlify token": "nfp_{a36}",
    "New Relic key": "NRAK-{u27}",
    "Notion token": "ntn_{d11}{a35}",
    "npm token": "npm_{a36}",
    "OpenAI key": "sk-{a48}",
    "OpenAI project key": "sk-proj-{w120}",
    "OpenRouter key": "sk-or-v1-{h64}",
    "Perplexity key": "pplx-{a48}",
    "PlanetScale password": "pscale_pw_{w43}",
    "Postman key": "PMAK-{h24}-{h34}",
    "Pulumi token": "pul-{h40}",
    "PyPI token": "pypi-AgEIcHlwaS5vcmc{w90}",
    "RubyGems key": "rubygems_{h48}",
    "SendGrid key": "SG.{w22}.{w43}",
    "Sentry token": "sntryu_{h64}",
    "Shopify token": "shpat_{h32}",
    "Slack bot token": "xoxb-{d12}-{d12}-{a24}",
    "Square token": "sq0atp-{w22}",
    "Stripe key": "sk_live_{a24}",
    "Stripe webhook secret": "whsec_{a32}",
    "Supabase token": "sbp_{h40}",
    "Tailscale key": "tskey-auth-{a12}-{a32}",
    "Telegram bot token": "{d10}:AA{w33}",
    "Terraform token": "{a14}.atlasv1.{a67}",
    "Twilio key": "SK{h32}",
    "Vault token": "hvs.{w90}",
}

PASSWORD = "Tr{a8}7x"
# The text around a value, which goes where `%s` stands, and the value's shape.
SURROUNDINGS = {
    "environment variable": ("DB_PASSWORD=%s", PASSWORD),
    "exported variable": ("export SERVICE_TOKEN='%s'", "{h32}"),
    "variable before a command": ("PGPASSWORD=%s psql -h db", PASSWORD),
    "AWS secret key": ("aws_secret_access_key = %s", "w{b38}7"),
    "YAML password": ("database:\n  password: %s\n  port: 5432", PASSWORD),
    "JSON key": ('{"apiKey": "%s", "retries": 3}', "{a31}4"),
    "JSON inside JSON": ('"{\\"client_secret\\": \\"%s\\"}"', "{a31}4"),
    "Python keyword": ('connect(user="app", password="%s")', PASSWORD),
    "typed constant": ('const authToken: string = "%s";', "{a31}4"),
    "Go assignment": ('secret := "%s"', "{a31}4"),
    "XML element": ("<password>%s</password>", PASSWORD),
    "npmrc token": ("//registry.example.com/:_authToken=%s", "{h8}-{h4}-{h4}-{h4}-{h12}"),
    "netrc password": ("machine example.com login app password %s", PASSWORD),
    "connection string": ("Server=db;User Id=app;Password=%s;Encrypt=true", PASSWORD),
    "Azure storage key": ("AccountName=shop;AccountKey=%s;EndpointSuffix=example.com", "{b85}7=="),
    "Azure signature": ("https://example.com/blob?sv=2024&sig=%s", "{a43}"),
    "query parameter": ("https://example.com/v1?access_token=%s&page=2", "{a31}4"),
    "database URL": ("postgres://app:%s@db.example.com:5432/shop", PASSWORD),
    "URL with an at sign in its password": ("redis://:%s@cache.example.com", "{a6}@{a6}"),
    "git remote": ("git clone https://%s@example.com/shop.git", "{h40}"),
    "Slack webhook": ("https://hooks.slack.com/services/%s", "T{u8}/B{u8}/{a24}"),
    "Discord webhook": ("https://discord.com/api/webhooks/123456789012/%s", "{w68}"),
    "bearer header": ("curl -H 'Authorization: Bearer %s' https://example.com", "{a39}4"),
    "basic header": ("Authorization: Basic %s", "{a27}="),
    "key header": ("X-Api-Key: %s", "{h32}"),
    "cookie": ("Cookie: sid=%s; theme=dark", "{a32}"),
    "long flag": ("deploy --password %s --verbose", PASSWORD),
    "flag with an equals sign": ("deploy --api-key=%s", "{a32}"),
    "mysql flag": ("mysql -u root -p%s shop", PASSWORD),
    "docker login": ("docker login -u app -p %s", PASSWORD),
    "curl user": ("curl -u app:%s https://example.com", PASSWORD),
    "SQL user": ("CREATE USER app IDENTIFIED BY '%s';", PASSWORD),
    "password in prose": ("the password is %s so keep it safe", PASSWORD + "!"),
    "key in prose": ("My API key for the staging server is %s.", "{a31}4"),
    "private tag": ("before <private>%s</private> after", "{a20}"),
    "unclosed private tag": ("before <PRIVATE>%s", "{a20}"),
    "nested private tag": ("<private>a <private>b</private> %s</private> after", "{a20}"),
}


def made_up_secrets(seed=0):
    """A list of (kind, a text that holds the secret, the secret)."""
    chance = random.Random(seed)

    def fill(shape):
        return re.sub(
            r"\{(\w)(\d+)\}", lambda m: "".join(chance.choices(ALPHABETS[m[1]], k=int(m[2]))), shape
        )

    tokens = {kind: ("Deploys use %s since May", shape) for kind, shape in TOKEN_SHAPES.items()}
    secrets = []
    for kind, (text, shape) in (tokens | SURROUNDINGS).items():
        value = fill(shape)
        secrets.append((kind, text % value, value))
    return secrets + _private_keys(fill)


FORMS = sorted(Path(__file__).with_name("secret_forms").glob("*.jsonl"))
_WORDS = "Winter Falcon Maple Orange Harbor Copper Tiger Garden".split()


def _password(chance):
    """A third each are random letters and digits, the same with symbols, and as people make them up."""
    body = "".join(chance.choices(ALPHABETS["a"], k=chance.randint(10, 16)))
    chosen = "".join(chance.sample(_WORDS, chance.randint(1, 2))) + str(chance.randint(100, 2030))
    with_symbols = f"{body[:4]}{chance.choice('!#%*_-')}{body[4:]}{chance.randrange(10)}"
    return chance.choice([body, with_symbols, chosen + chance.choice(["", "!"])])


def judged_forms(file, redact, seed):
    """Fills in a file of forms. Returns the secret ones that leak and the harmless ones that are touched."""
    chance = random.Random(seed)
    leaked, touched = [], []
    for form in map(json.loads, filter(str.strip, Path(file).read_text(encoding="utf-8").split("\n"))):
        fills = {
            "{{password}}": _password(chance),
            "{{token}}": "".join(chance.choices(ALPHABETS["a"], k=chance.randint(24, 48))),
            "{{hex}}": "".join(chance.choices(ALPHABETS["h"], k=chance.choice([32, 40, 64]))),
        }
        text = form["text"]
        for mark, value in fills.items():
            text = text.replace(mark, value)
        cleaned = redact(text)
        pieces = (
            value[at : at + 8]
            for mark, value in fills.items()
            if mark in form["text"]
            for at in range(len(value) - 7)
        )
        if form["secret"] and (cleaned == text or any(piece in cleaned for piece in pieces)):
            leaked.append(cleaned)
        elif not form["secret"] and cleaned != text:
            touched.append(text)
    return leaked, touched


def _private_keys(fill):
    def block(label="RSA PRIVATE KEY", headers=()):
        body = [fill("{b64}") for _ in range(4)]
        return [f"-----BEGIN {label}-----", *headers, *body, fill("{b22}=="), f"-----END {label}-----"]

    def encoded(lines):
        value = base64.b64encode("\n".join(lines).encode()).decode()
        return "private key in base64", f"tls.crt is {value}", value[60:120]

    headers = ["Proc-Type: 4,ENCRYPTED", fill("DEK-Info: AES-128-CBC,{h32}"), ""]
    forms = {
        "RSA key": (block(), "\n".join),
        "OpenSSH key": (block("OPENSSH PRIVATE KEY"), "\r\n".join),
        "PGP key": (block("PGP PRIVATE KEY BLOCK"), "\n".join),
        "key in JSON": (block("PRIVATE KEY"), lambda lines: json.dumps({"pem": "\n".join(lines)})),
        "key without its end": (block(headers=headers), lambda lines: "\n".join(lines[:-1])),
        "key without its start": (block(), lambda lines: "\n".join(lines[2:])),
        "cut-off key in JSON": (block(), lambda lines: json.dumps("\n".join(lines[:-1]))),
        "cut-off key in a diff": (block(), lambda lines: "\n+".join(lines[:-2])),
    }
    return [(kind, write(lines), lines[-3]) for kind, (lines, write) in forms.items()] + [encoded(block())]

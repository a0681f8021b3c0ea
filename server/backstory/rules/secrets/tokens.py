"""Lists credentials that their own format gives away.

A row is the lower-case clues, one of which a text must hold before the pattern is even compiled, and the
pattern. Where it has a group, only that is secret. A run that can still fail at its end is bounded or starts
only once per word, which keeps matching linear.
"""

_ALNUM = "[A-Za-z0-9]"
_URL_SAFE = "[A-Za-z0-9_-]"
_BASE64 = "[A-Za-z0-9+/=]"
_HEX = "[0-9a-fA-F]"
# This tells a random run from a long name with its prefix, such as `sk-learn-pipeline-examples`.
_RANDOM = f"(?={_URL_SAFE}{{0,60}}?(?:[A-Z][a-z0-9]?[A-Z0-9]|[0-9][a-z]{{1,3}}[0-9]|{_ALNUM}{{20}}))"

TOKENS: dict[str, tuple[str, str]] = {
    "1Password": ("ops_eyj", f"ops_eyJ{_URL_SAFE}{{20,}}{_BASE64}*"),
    "age": ("age-secret-key-", "AGE-SECRET-KEY-1[0-9A-Z]{30,}"),
    "Alibaba": ("ltai", f"LTAI{_ALNUM}{{16,}}"),
    "Artifactory": ("akcp cmvmd", f"(?:AKCp|cmVmd){_ALNUM}{{50,}}"),
    "Atlassian": ("atatt", "ATATT3[A-Za-z0-9_=-]{30,}"),
    "AWS": ("akia asia abia acca", "A(?:KI|SI|BI|CC)A[A-Z0-9]{16}(?![A-Za-z0-9])"),
    "Azure client secret": ("q~", r"[\w~.]{3}\dQ~[\w~.-]{31,}"),
    "Azure signature": ("sig=", "sig=([A-Za-z0-9%+/=]{30,})"),
    "crates.io": ("cio", f"cio{_RANDOM}{_ALNUM}{{32}}(?!{_ALNUM})"),
    "Databricks": ("dapi", f"dapi{_HEX}{{32,}}"),
    "DigitalOcean": ("_v1_", f"do[opr]_v1_{_HEX}{{40,}}"),
    "Discord webhook": ("/api/webhooks/", rf"api/webhooks/\d{{5,25}}/({_URL_SAFE}{{30,}})"),
    "Docker Hub": ("dckr_", f"dckr_[po]at_{_URL_SAFE}{{20,}}"),
    "Doppler": ("dp.", rf"dp\.(?:pt|st|sa|ct)\.(?:[a-z0-9_-]{{2,35}}\.)?{_ALNUM}{{40,}}"),
    "Figma": ("figd_", f"figd_{_URL_SAFE}{{30,}}"),
    "Fly.io": ("fo1_ fm2_", "(?:fo1|fm2)_[A-Za-z0-9+/=_-]{40,}"),
    "GitHub": ("ghp_ gho_ ghu_ ghs_ ghr_", f"gh[pousr]_{_ALNUM}{{20,}}"),
    "GitHub fine-grained": ("github_pat_", f"github_pat_{_RANDOM}[A-Za-z0-9_]{{22,}}"),
    "GitLab": ("glpat- glptt- glrt- gldt-", rf"gl(?:pat|ptt|rt|dt)-{_URL_SAFE}{{20,}}(?:\.[0-9a-z]+)*"),
    "Google API": ("aiza", f"AIza{_URL_SAFE}{{30,}}"),
    "Google OAuth": ("gocspx- ya29.", r"(?:GOCSPX-|ya29\.)[A-Za-z0-9_.-]{20,}(?<!\.)"),
    "Grafana": ("glsa_ glc_", "gl(?:sa|c)_[A-Za-z0-9+/=_]{32,}"),
    "Groq, Hugging Face, npm, Notion, Replicate, Resend": (
        "gsk_ hf_ npm_ ntn_ r8_ secret_",
        f"(?:gsk|hf|npm|ntn|r8|secret)_{_ALNUM}{{30,}}",
    ),
    "Heroku": ("hrku-", f"HRKU-{_URL_SAFE}{{30,}}"),
    "JSON Web Token": ("eyj", rf"(?<![_-])eyJ{_URL_SAFE}{{8,}}+\.{_URL_SAFE}{{2,}}+(?:\.{_URL_SAFE}+)*"),
    "Linear": ("lin_api_", f"lin_api_{_ALNUM}{{30,}}"),
    "Mailchimp": ("-us", rf"{_HEX}{{32}}-us\d{{1,2}}\b"),
    "Mailgun": ("key-", f"(?<!-)key-{_HEX}{{32}}(?!{_ALNUM})"),
    "Netlify": ("nfp_", f"nfp_{_ALNUM}{{30,}}"),
    "New Relic": ("nrak-", "NRAK-[A-Z0-9]{27,}"),
    "OpenAI, Anthropic, OpenRouter": ("sk-", f"sk-{_RANDOM}{_URL_SAFE}{{20,}}"),
    "Perplexity, xAI": ("pplx- xai-", f"(?:pplx|xai)-{_ALNUM}{{40,}}"),
    "PlanetScale": ("pscale_", f"pscale_(?:tkn|pw|oauth)_{_URL_SAFE}{{30,}}"),
    "Postman": ("pmak-", "PMAK-[0-9a-f-]{40,}"),
    "Private key in base64": ("ls0tls1crudjti", f"LS0tLS1CRUdJTi{_BASE64}{{40,}}"),
    "Pulumi": ("pul-", f"pul-{_HEX}{{40,}}"),
    "PyPI": ("pypi-", f"pypi-Ag{_URL_SAFE}{{40,}}"),
    "RubyGems": ("rubygems_", f"rubygems_{_HEX}{{40,}}"),
    "SendGrid": ("sg.", rf"SG\.{_URL_SAFE}{{16,32}}\.{_URL_SAFE}{{16,}}"),
    "Sentry": ("sntry", "sntry[su]_[A-Za-z0-9+/=_]{40,}"),
    "Shopify": ("shpat_ shpca_ shppa_ shpss_", f"shp(?:at|ca|pa|ss)_{_HEX}{{32,}}"),
    "Slack": ("xox xapp-", r"(?:xox[abcdeoprs]|xapp)-[A-Za-z0-9-]{10,}"),
    "Slack webhook": ("hooks.slack.com", r"hooks\.slack\.com/[a-z]{1,12}/([A-Za-z0-9/]{20,})"),
    "Square": ("sq0", f"sq0(?:atp|csp)-{_URL_SAFE}{{22,}}"),
    "Stripe": ("k_live_ k_test_ whsec_", f"(?:[sr]k_(?:live|test)|whsec)_{_ALNUM}{{10,}}"),
    "Supabase": ("sbp_ sb_secret_", f"(?:sbp|sb_secret)_{_RANDOM}{_URL_SAFE}{{24,}}"),
    "Tailscale": ("tskey-", f"tskey-{_RANDOM}[A-Za-z0-9-]{{20,}}"),
    "Telegram": (":aa", rf"(?:bot)?(\d{{6,12}}:AA{_URL_SAFE}{{30,}})"),
    "Terraform": (".atlasv1.", rf"{_ALNUM}{{14}}\.atlasv1\.{_URL_SAFE}{{40,}}"),
    "Twilio": ("sk", rf"SK{_HEX}{{32}}\b"),
    "Vault": ("hvs. hvb.", rf"hv[sb]\.{_URL_SAFE}{{24,}}"),
}

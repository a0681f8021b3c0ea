/** Says why a set-up failed, from what pip, uv, Python or Node reported. */

export class SetupError extends Error {}

/** The order matters: pip ends with "No matching distribution" whatever kept it from the index. */
const CAUSES: [RegExp, string][] = [
  [/ENOSPC|EDQUOT|No space left|not enough space|quota exceeded/i, "The disk is full."],
  [
    /ensurepip is not|No module named '?(venv|ensurepip)/,
    "This Python has no venv module. Install it (on Debian and Ubuntu: python3-venv), or install uv.",
  ],
  [
    /CERTIFICATE_VERIFY_FAILED|invalid peer certificate|ssl-verification-failed/,
    "The package index's certificate is not trusted. If your network inspects traffic, name its authority in SSL_CERT_FILE and PIP_CERT.",
  ],
  [/\b407 |proxy auth/i, "The proxy wants a user name and a password. Check http.proxy or HTTPS_PROXY."],
  [
    /ProxyError|tunnel error|connect to proxy|proxy-connection-failed/,
    "The proxy does not answer, or refuses the connection. Check http.proxy or HTTPS_PROXY.",
  ],
  [
    /\b40[13] (Client Error|Unauthorized|Forbidden)|HTTP error 40[13]|EOF when reading a line/,
    "The package index refuses access. Check the index and the login that pip or uv is set to use.",
  ],
  [
    /\b5\d\d (Server Error|error responses)|status server error|HTTP error 5/,
    "The package index is out of order.",
  ],
  [
    /ConnectionError|NameResolutionError|connection error|TimeoutError|timed out|error sending request|Failed to connect/,
    "The package index cannot be reached. You are offline, or your network needs http.proxy to be set.",
  ],
  [
    /EACCES|EPERM|EROFS|EBUSY|Permission denied|Access is denied|Read-only file system|used by another process/,
    "A file could not be written: it is protected, or another program holds it.",
  ],
  [/Long Path support/, "A path is too long. Turn on long paths in Windows."],
];
const NO_WHEEL = [
  /No matching distribution found for ([\w.-]+)/,
  /([\w.-]+)(?:[<>=!]\S*)?\s+(?:has\s+no\s+(?:usable\s+)?wheels|was\s+not\s+found\s+in)/,
];

export function explain(error: unknown): SetupError {
  if (error instanceof SetupError) return error;
  const { stdout, stderr, message } = error as Error & { stdout?: string; stderr?: string };
  const said = `${stdout ?? ""}\n${stderr ?? ""}`.trim() || message;
  const lacking = NO_WHEEL.map((pattern) => pattern.exec(said)?.[1]).find(Boolean);
  const cause =
    CAUSES.find(([pattern]) => pattern.test(said))?.[1] ??
    (lacking && `The package index has no wheel of ${lacking} for this system and this Python.`) ??
    said.split("\n").at(-1)?.trim().slice(0, 200);
  return new SetupError(cause, { cause: said });
}

from typing import NamedTuple


class Finding(NamedTuple):
    kind: str
    text: str

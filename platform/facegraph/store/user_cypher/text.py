"""What a user's query says that its plan does not show."""

import re

_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_TOKEN = re.compile(
    r"""//[^\n\r]* | /\*.*?\*/ | ( '(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+" | (?:`[^`]*+`)++ | \|\| | \w++ | \S )""",
    re.VERBOSE | re.DOTALL,
)
_TIME = r"\b(?:date|datetime|localdatetime)(?: \. \w+)? \("
_MEDIA = re.compile(r"\( (\w+) (?:: Media\b|\) < - \[ (?:\w+ )?: APPEARS_IN)|APPEARS_IN [^]]{0,200}\] - > \( (\w+)")
_TAKEN_AT = re.compile(rf"({_TIME} )?\b(\w+) \. taken_at\b|: Face \{{ [^}}]{{0,1000}}\btaken_at :", re.IGNORECASE)


def tokens(query: str) -> list[str]:
    """Without comments and backticks. A string keeps its quotes."""
    found = _TOKEN.findall(_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), query))
    return [re.sub(r"\W", "_", token[1:-1]) if token[0] == "`" else token for token in found if token]


def code(query: str) -> str:
    """Its tokens with a space between each two, and with every string emptied."""
    return " ".join("''" if token.startswith(("'", '"')) else token for token in tokens(query))


def time_warnings(query: str) -> list[str]:
    """Neo4j compares text with a time as null, and says nothing."""
    text = code(query)
    media = {first or second for first, second in _MEDIA.findall(text)}
    for name, alias in re.findall(r"\b(\w+) AS (\w+)", text, re.IGNORECASE):
        media |= {alias} if name in media else set()
    unconverted = {name for converted, name in _TAKEN_AT.findall(text) if not converted}
    if unconverted - media and (unconverted & media or re.search(_TIME, text, re.IGNORECASE)):
        return [
            "Face.taken_at is text as it was sent, so comparing it with a date or a time matches nothing. "
            "Use Media.taken_at, which is a datetime: (face)-[:APPEARS_IN]->(media:Media)."
        ]
    return []


def parameter_names(query: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"\$ (\w+)", code(query))))

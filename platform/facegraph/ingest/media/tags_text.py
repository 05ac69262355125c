"""Text from a file's name or tags, on its way to a person. It needs none of the photo libraries."""


def printable(sentence: str) -> str:
    """A terminal would obey the control characters in a name."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in sentence)

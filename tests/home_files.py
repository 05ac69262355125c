"""Looks into a home whose workers rename and remove files meanwhile, even after a job has ended."""

from contextlib import suppress


def undisturbed(look):
    """It starts again when a file or a folder goes from under it. To pass one over could miss a renamed one."""
    for _ in range(100):
        with suppress(FileNotFoundError):
            return look()
    return look()


def files_in(*roots):
    return undisturbed(lambda: [path for root in roots for path in root.rglob("*") if path.is_file()])


def holding(needles, *roots):
    """The files that have any of the strings of bytes."""

    def holds(path):
        content = path.read_bytes()
        return any(needle in content for needle in needles)

    return undisturbed(lambda: list(filter(holds, files_in(*roots))))

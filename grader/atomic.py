"""Writing a file so that an interruption leaves the old one."""

from pathlib import Path


def write_whole(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".partial-{path.name}")
    draft.write_bytes(data)
    draft.replace(path)

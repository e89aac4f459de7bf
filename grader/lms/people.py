"""What a download or a sheet says about a person, and how names are compared."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from functools import cached_property

# Keys that a roster's own "id", or a folder's name, might equally stand for.
HANDLES = ("id", "folder", "login", "email", "sid")


@dataclass
class Person:
    """A name, and keys by kind: one of HANDLES, "canvas", or a lab's `participant_kind`."""

    first_name: str = ""
    last_name: str = ""
    keys: dict[str, str] = field(default_factory=dict)

    @classmethod
    def named(cls, name: str, keys: dict[str, str]) -> "Person":
        """From a whole name, "Given Family" or "Family, Given". Blank keys are left out."""
        if "," in name:
            last, _, first = name.partition(",")
        else:
            first, _, last = " ".join(name.split()).rpartition(" ")
        return cls(first.strip(), last.strip(), {kind: key for kind, key in keys.items() if key})

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()

    @cached_property
    def words(self) -> list[str]:
        """The parts of the name, without letter case, accents or punctuation."""
        parts = _without_accents(self.name).casefold().split()
        words = ("".join(c for c in p if unicodedata.category(c)[0] in "LMN") for p in parts)
        return [word for word in words if word]

    @property
    def letters(self) -> str:
        """Equal for all the ways to write one name, so namesakes are found without a search."""
        return "".join(sorted("".join(self.words)))

    def is_namesake_of(self, other: "Person") -> bool:
        """Canvas runs a name together with the family name first, so one word may be rotated."""
        short, long = sorted((self.words, other.words), key=len)
        turns = range(len(long) if len(short) == 1 else 1)
        return bool(short) and any("".join(long[i:] + long[:i]) == "".join(short) for i in turns)

    def could_be_called(self, other: "Person") -> bool:
        """Whether the names are alike enough to confirm a key. Moodle may prefix a group's."""
        short, long = sorted(("".join(self.words), "".join(other.words)), key=len)
        return short in long or self.letters == other.letters

    def without(self, *kinds: str) -> "Person":
        return replace(self, keys={k: key for k, key in self.keys.items() if k not in kinds})

    def contradicts(self, other: "Person") -> bool:
        return any(
            other.keys.get(kind, key).casefold() != key.casefold()
            for kind, key in self.keys.items()
        )


def participant_kind(lab: str) -> str:
    """Moodle numbers its participants afresh for each assignment."""
    return f"moodle {lab}"


def suggest_id(person: Person) -> str:
    """A student id that is safe as a folder's name, in nbgrader's globs and in a URL."""
    keys = person.keys
    wishes = [keys.get(kind, "") for kind in HANDLES]
    wishes = [wish.partition("@")[0].lower() if "@" in wish else wish for wish in wishes]
    for wish in [*wishes, "-".join(person.words)]:
        if safe := re.sub(r"[^A-Za-z0-9._]+", "-", _without_accents(wish))[:60].strip("-._"):
            return safe
    return "-".join(["student", *filter(str.isalnum, filter(str.isascii, keys.values()))])[:60]


def _without_accents(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))

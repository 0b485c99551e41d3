"""The name that a server gives its model in each response.

llama.cpp and LM Studio answer to any name, so only this one shows which model wrote a reply.
"""

import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field

from pediabench_lm.core.text import excerpt, fingerprint

_MOST_NAMES = 20
_LOOKS_LIKE_PATH = re.compile(r"[/.~]|[A-Za-z]:[\\/]|.*\\|.*/.*/|.*\.gguf$")
_DATE = re.compile(r"[-_@:](20)?[2-9]\d-?(0[1-9]|1[0-2])-?[0-3]\d$")
_MONTH_AND_DAY = re.compile(r"-(0[1-9]|1[0-2])[0-3]\d$")


class ServedNames:
    """The names that one model's responses have given. Several threads may add to it."""

    def __init__(self, asked: str, *, may_change: bool = False) -> None:
        self.asked, self._may_change = asked, may_change
        self.known: tuple[str, ...] = ()
        self._lock = threading.Lock()

    def add(self, served: str | None) -> str | None:
        """Take a response's name. If it is another model's, return the earlier name instead."""
        with self._lock:
            if served is None or served in self.known:
                return None
            if self.known and not self._may_change and not self.is_same(served, self.known[0]):
                return self.known[0]
            self.known = (*self.known, served)[:_MOST_NAMES]
            return None

    def is_same(self, first: str, second: str) -> bool:
        return model_behind(first, self.asked) == model_behind(second, self.asked)


@dataclass(frozen=True)
class ServedAs:
    """Served names as a condition of a run: equal if the same models are behind them."""

    models: frozenset[str]
    names: tuple[str, ...] = field(compare=False)

    @classmethod
    def of(cls, names: Iterable[str], asked: str) -> "ServedAs | None":
        """None if no name is known."""
        known = tuple(sorted(set(names)))
        return cls(frozenset(model_behind(name, asked) for name in known), known) if known else None

    def __str__(self) -> str:
        return ", ".join(self.names)


def without_folders(model: str) -> str:
    """vLLM and llama.cpp name a model by its path, which is nobody else's business."""
    if _LOOKS_LIKE_PATH.match(model):
        return re.split(r"[\\/]", model.rstrip("\\/"))[-1]
    return model


def name_to_store(served: object) -> str | None:
    """A response's name for its model. A fingerprint stands for a path's folders."""
    if not isinstance(served, str) or not served.strip():
        return None
    name = without_folders(served)
    return excerpt(name, 120) + (f" [{fingerprint(served)[:6]}]" if name != served else "")


def model_behind(served: str, asked: str) -> str:
    """Equal for two served names of one model. A provider's dated names for an alias are one."""
    name, alias = _plain(served), _alias(asked)
    # Digits may also tell two checkpoints apart, so they are a date only after the alias.
    return alias if alias in (_DATE.sub("", name), _MONTH_AND_DAY.sub("", name)) else name


def is_own_name(served: str, asked: str) -> bool:
    """Whether the server only repeats the name that it was asked for."""
    return model_behind(served, asked) == _alias(asked)


def _plain(name: str) -> str:
    """Gateways add or drop the maker's name, and change the case."""
    return re.sub(r"[-_@:]latest$", "", name.lower().rpartition("/")[2])


def _alias(asked: str) -> str:
    return _DATE.sub("", _plain(asked))

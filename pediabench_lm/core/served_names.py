"""The name that a server gives its model in each response.

llama.cpp and LM Studio answer to any name, so only this one shows which model wrote a reply.
"""

import re
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from pediabench_lm.core.records import Ungraded, Verdict
from pediabench_lm.core.text import excerpt, fingerprint

NamesByJudge = Mapping[str, str]  # the served name of each judging model, by its own name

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
        """Record a response's name. If it is another model's, return the earlier name instead."""
        with self._lock:
            if served is None or served in self.known:
                return None
            if self.known and not self._may_change and not self.is_same(served, self.known[0]):
                return self.known[0]
            self.known = (*self.known, served)[:_MOST_NAMES]
            return None

    def is_same(self, first: str, second: str) -> bool:
        """Whether two served names stand for one model."""
        return model_behind(first, self.asked) == model_behind(second, self.asked)


@dataclass(frozen=True)
class ServedAs:
    """Served names as a condition of a run: equal if the same models are behind them."""

    models: frozenset[str]
    names: tuple[str, ...] = field(compare=False)

    @classmethod
    def of(cls, names: Iterable[str], asked: str) -> "ServedAs | None":
        """Make the condition from the served names and the asked one. None if none was served."""
        known = tuple(sorted(set(names)))
        if not known:
            return None
        return cls(frozenset(model_behind(name, asked) for name in known), known)

    def __str__(self) -> str:
        return ", ".join(self.names)


def without_folders(model: str) -> str:
    """Drop the folders from a model's name, if it is a path.

    vLLM and llama.cpp name a model by its path, and a user's folders are private.
    """
    if _LOOKS_LIKE_PATH.match(model):
        return re.split(r"[\\/]", model.rstrip("\\/"))[-1]
    return model


def name_to_store(served: object) -> str | None:
    """A response's name for its model, as it is stored. A fingerprint replaces a path's folders."""
    if not isinstance(served, str) or not served.strip():
        return None
    name = without_folders(served)
    if name == served:
        return excerpt(name, 120)
    return f"{excerpt(name, 120)} [{fingerprint(served)[:6]}]"


def model_behind(served: str, asked: str) -> str:
    """A key that is equal for two served names of one model, such as an alias's dated names."""
    name, alias = _plain_name(served), _alias(asked)
    # Digits may also tell two checkpoints apart, so they are a date only after the alias.
    return alias if alias in (_DATE.sub("", name), _MONTH_AND_DAY.sub("", name)) else name


def is_own_name(served: str, asked: str) -> bool:
    """Whether the server only repeats the name that it was asked for."""
    return model_behind(served, asked) == _alias(asked)


def names_in(verdicts: Iterable[Verdict | Ungraded]) -> NamesByJudge:
    """The served names behind one judge's verdicts."""
    given = [verdict for verdict in verdicts if isinstance(verdict, Verdict)]
    return {judge: name for verdict in given for judge, name in verdict.served_as.items()}


def has_other_model(first: NamesByJudge, second: NamesByJudge) -> bool:
    """Whether the names show that some judging model is not the same in both."""
    return any(
        model_behind(first[judge], judge) != model_behind(second[judge], judge)
        for judge in first.keys() & second.keys()
    )


def with_models(origin: str | None, models: Mapping[str, str]) -> str:
    """The origin of a judge that took another's name and address."""
    return f"{origin}-{fingerprint(models)[:8]}"


def without_models(origin: str | None) -> str | None:
    """The part of a judge's origin that its settings give."""
    return origin and origin.partition("-")[0]


def _plain_name(name: str) -> str:
    """Drop the maker's name, the case and "latest", since gateways change those."""
    return re.sub(r"[-_@:]latest$", "", name.lower().rpartition("/")[2])


def _alias(asked: str) -> str:
    """The name that was asked for, without its date."""
    return _DATE.sub("", _plain_name(asked))

"""Regular expressions that are compiled when they are first used.

Compiling all of the extractor's takes longer than reading a whole run of bare answers, which need
few of them.
"""

import re
from typing import Any, cast


def regex(source: str, flags: int = 0) -> re.Pattern[str]:
    """Stand in for `re.compile`. Use the result's own methods: `re`'s functions refuse it."""
    return cast(re.Pattern[str], _Uncompiled(source, flags))


class _Uncompiled:
    def __init__(self, source: str, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        """Take a method from the compiled pattern, and keep it for the next call."""
        method = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, method)
        return method

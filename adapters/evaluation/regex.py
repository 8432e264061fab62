"""Regular expressions on RE2, which takes linear time whatever the pattern."""

from collections.abc import Callable
from functools import lru_cache

import re2


@lru_cache(maxsize=256)
def compile_regex(pattern: str, ignore_case: bool) -> Callable[[str], bool]:
    options = re2.Options()
    options.log_errors, options.case_sensitive, options.never_capture = False, not ignore_case, True
    try:
        compiled = re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0]
        raise ValueError(reason.decode() if isinstance(reason, bytes) else reason) from None
    return lambda text: compiled.search(text) is not None

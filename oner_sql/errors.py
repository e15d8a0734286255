"""The errors a user can cause. Each message is one line: the cause, then the way out."""

import difflib
import re
from collections.abc import Iterable

_URL = re.compile(r"(?<![\w+])(\w[\w+]*://)([^\s'\"]*)")
# All that is shown of a URL after its scheme: a host, a port, and a path of short plain words.
_PLAIN_URL = re.compile(r"[\w.-]*(:\d{1,5})?(/[\w.*-]{0,24})*(?=[/?#;,)]|$)")
_PLAIN_PATH = re.compile(r"([A-Za-z]:[/\\])?(?:[\w .,'&%?~+*$()\[\]/\\-]|(?<=\w)=(?=[\w.*-]+/))*")
# A user's name is shown only if it is short and a password follows. Otherwise it may be a token.
_PLAIN_USER = re.compile(r"[\w.-]{1,16}:(?=.)")
_LOGIN_WITHOUT_SCHEME = re.compile(r"(?<![^\s'\"])(?![^\s'\"]*://)[^\s'\":]+:[^\s'\"]+@")
_SETTING = re.compile(r"(?i)\b(\w*(?:password|passwd|pwd|token|secret))=[^\s&;']+")
_NAMES_SHOWN = 15


class OneRError(Exception):
    """Base of every error that a user can cause."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(_without_credentials(message)))


class InputError(OneRError, ValueError):
    """An option, a source or a model file is not usable as given."""


class NoSuchFigureError(InputError, AttributeError):
    """A result was asked for a figure that its kind of model does not have."""


class MissingPackageError(OneRError, ImportError):
    """An optional package is needed and is not installed."""

    def __init__(self, purpose: str, packages: str) -> None:
        super().__init__(f"{purpose} needs a package that is missing; run: pip install {packages}")


class EngineError(OneRError):
    """The database refused a connection or a statement, which `sql` then holds."""

    sql: str | None = None


class SourceChangedError(OneRError):
    """Two passes over the source saw different rows."""

    def __init__(self) -> None:
        super().__init__(
            "the source changed while it was being read; learn from a snapshot, or from a "
            "query that returns the same rows each time"
        )


def printable(text: str) -> str:
    """Spell out control characters, so that text cannot end a comment or steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def quoted(value: object, width: int = 80) -> str:
    # Before it is cut short, which could leave a credential with nothing to know it by.
    text = _without_credentials(str(value))
    return f"'{text if len(text) <= width else text[:width] + '...'}'"


def is_plain_location(text: str) -> bool:
    """Whether it can only be a path or a name, and no kind of connection string."""
    return _PLAIN_PATH.fullmatch(text) is not None


def location(given: object) -> str:
    """A path, a name or a URL that could not be opened, as far as it is known to be harmless."""
    text = str(given)
    if is_plain_location(text):
        return quoted(text, 200)
    if url := _URL.match(text):
        return quoted(url[1] + _plain_part(text[url.end(1) :]), 200)
    return "(not shown, as it may hold a password)"


def _without_credentials(text: str) -> str:
    text = _URL.sub(lambda url: url[1] + _plain_part(url[2]), text)
    return _SETTING.sub(r"\1=***", _LOGIN_WITHOUT_SCHEME.sub("***@", text))


def _plain_part(address: str) -> str:
    login, _, rest = address.rpartition("@")
    if "?" in login:  # the @ may be inside an option, and what follows it no host
        return "***"
    plain = match[0] if (match := _PLAIN_URL.match(rest)) else ""
    hidden = rest[len(plain) :]
    tail = hidden if hidden in ("", ",", ";", ")", "...") else f"{hidden[0] if plain else ''}***"
    user = match[0] if (match := _PLAIN_USER.match(login)) else ""
    return f"{user}***@{plain}{tail}" if login else plain + tail


def suggestion(given: str, valid: Iterable[str]) -> str:
    """Offer the nearest valid name, or else list the valid ones."""
    names = list(valid)
    by_folded = {name.casefold(): name for name in names}
    if close := difflib.get_close_matches(given.casefold(), by_folded, n=1):
        return f"did you mean {quoted(by_folded[close[0]])}?"
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return f"choose from {', '.join(quoted(name) for name in names[:_NAMES_SHOWN])}{more}"


def invalid_counts(name: str) -> InputError:
    return InputError(
        f"the count {quoted(name)} must hold whole numbers from 0 up, with none missing and at "
        "most 10^15 in all; filter it with --where, or give it as --weight if it counts no rows"
    )


def invalid_weights(column: str) -> InputError:
    return InputError(
        f"the weight {quoted(column)} is negative, missing or infinite in some rows; "
        "mend them, or leave them out with --where"
    )


def vast_target(column: str) -> InputError:
    return InputError(
        f"the target {quoted(column)} has infinite or vast values; leave them out with --where"
    )

"""Turns a driver's error into one line that gives advice and shows no credential."""

import re
from collections.abc import Sequence

from oner_sql.errors import EngineError

# Where drivers go on to quote the statement, or to trace their stack.
_DETAILS = re.compile(r"\n\s*\n|\nLINE \d|\n\tat |\nJVM |\n'\w|\n== SQL|In scope SELECT")
_WORD = re.compile(r"\w{4,}")
_MESSAGE_WIDTH = 300
_ADVICE = [
    (re.compile(pattern, re.IGNORECASE), advice)
    for pattern, advice in (
        (
            r"cannot open shared object|library not loaded|DLL load failed",
            "install that system library",
        ),
        (r"objects depend on it", "drop what depends on it, or keep its columns as they are"),
        (
            r"already exists|already an object",
            "pass --replace to overwrite it, or choose another name",
        ),
        (
            r"authenticat|using password|role .* does not exist|login failed|unauthori[sz]ed",
            "check the user name and password",
        ),
        (r"permission|denied|privilege|read.?only", "ask for the privilege, or use another role"),
        (
            r"lost connection|gone away|terminating conn|"
            r"closed|was killed|connection is lost|brokenpipe|reset by peer",
            "the connection was lost; connect and run it again",
        ),
        (
            r"handle conflict|set lock|is locked",
            "close the other connection, or pass that one as db",
        ),
        (
            r"refused|timed? ?out|can't connect|resolve host|"
            r"is the server running|failed to establish",
            "check that the server is running and that the address is right",
        ),
        (r"out of memory", "raise --memory-limit, or lower --threads"),
        (
            r"not exist|doesn't exist|no such|not.found|unknown (table|column|database)|resolved|"
            r"invalid object name",
            "check the name",
        ),
    )
]


def explain(
    error: BaseException,
    doing: str,
    secrets: Sequence[str] = (),
    otherwise: str = "check the source and any --where filter",
) -> EngineError:
    text = " ".join(_DETAILS.split(_message(error))[0].split())
    advice = next((advice for cause, advice in _ADVICE if cause.search(text)), otherwise)
    shown = _without(secrets, text)[:_MESSAGE_WIDTH].rstrip(".!")
    return EngineError(f"{doing}: {shown}; {advice}")


def _message(error: BaseException) -> str:
    error = getattr(error, "orig", None) or error
    fields = error.args[0] if error.args else None
    if isinstance(fields, dict) and "M" in fields:  # PostgreSQL's fields, as they came
        return str(fields["M"])
    return str(error).strip() or type(error).__name__


def _without(secrets: Sequence[str], text: str) -> str:
    """Return the text with its secrets masked, whether they are quoted whole or in part."""
    for secret in sorted(filter(str.strip, secrets), key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
    every = "\0".join(secrets).casefold()
    return _WORD.sub(lambda word: "***" if word[0].casefold() in every else word[0], text)

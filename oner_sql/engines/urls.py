"""From a database URL to an SQLAlchemy engine, and what in a URL must never be shown."""

from typing import Any

from oner_sql.engines.failures import explain
from oner_sql.errors import InputError, MissingPackageError, quoted
from oner_sql.sql.dialects import Dialect, recognise

# Any other option of a URL may be a credential.
_HARMLESS_OPTIONS = frozenset(
    {
        "host",
        "port",
        "unix_socket",
        "sslmode",
        "driver",
        "catalog",
        "schema",
        "warehouse",
        "role",
        "credentials_path",
    }
)


def pool_for(given: Any, scheme: str, dialect: Dialect) -> Any:
    """Return an SQLAlchemy engine that keeps no connection, and has not yet made one."""
    if dialect.url_scheme is None:
        raise InputError(f"{dialect.title} has no URL here; pass its session as db, in Python")
    missing = MissingPackageError(f"a {dialect.title} URL", dialect.packages)
    try:
        import sqlalchemy
    except ImportError:
        raise missing from None
    try:
        url = sqlalchemy.make_url(given)
        # An unescaped @ would pass the rest of the password off as a host name.
        if url.password and "@" in f"{url.host}{url.database}{url.query}":
            raise ValueError
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise InputError(
            "the database URL is not valid; give the scheme, user, password, host, port and name "
            "as SQLAlchemy does, with any @ in the password as %40"
        ) from None
    name, _, driver = scheme.partition("+")
    if recognise(name) is dialect:
        url = url.set(drivername=_in_sqlalchemy(name, driver, dialect.url_scheme))
    try:
        return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    except sqlalchemy.exc.NoSuchModuleError:
        if driver:
            raise InputError(
                f"SQLAlchemy has no driver {quoted(scheme)}; install it, or leave its name out"
            ) from None
        raise missing from None
    except ModuleNotFoundError as error:
        if driver and error.name:
            raise MissingPackageError(f"the driver in {quoted(scheme)}", error.name) from None
        raise missing from None
    except Exception as error:  # some drivers load a library, or read credentials, this early
        raise failure_to_connect(error, dialect, url) from None


def _in_sqlalchemy(name: str, driver: str, our_scheme: str) -> str:
    """Return the URL scheme to give SQLAlchemy.

    It lacks some of our names, and would choose drivers that we do not install.
    """
    our_name, _, our_driver = our_scheme.partition("+")
    is_kept = name == "mariadb" or (name == "clickhouse" and driver)  # SQLAlchemy tells them apart
    return f"{name if is_kept else our_name}+{driver or our_driver}".removesuffix("+")


def failure_to_connect(error: Exception, dialect: Dialect, url: Any) -> Exception:
    # A token often stands alone in the place of the user's name.
    user = [] if url.password or not url.username else [url.username]
    doing = f"could not connect to {dialect.title}"
    return explain(error, doing, [*secrets_in(url), *user], otherwise="check the URL")


def secrets_in(url: Any) -> list[str]:
    options = url.normalized_query.items()
    values = [value for key, given in options if key not in _HARMLESS_OPTIONS for value in given]
    return [str(secret) for secret in (url.password, *values) if secret]

"""Snapshots and writes on engines with transactions, without disturbing a caller's own."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from oner_sql.engines.base import Engine
from oner_sql.errors import OneRError


class TransactionalEngine(Engine):
    has_transactions = True

    @abstractmethod
    def _in_transaction(self) -> bool | None:
        """Return whether the caller has a transaction open, or None if there is no telling."""

    @abstractmethod
    def _finish(self, commit: bool) -> None: ...

    def _begins_by_itself(self) -> bool:
        return False

    def _callers_transaction(self) -> bool | None:
        with self._explaining():
            return self._in_transaction()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        is_open = self._callers_transaction() if self.has_transactions else None
        if is_open is False:
            with self._our_transaction((*self.dialect.begin, *self.dialect.tuning), commit=False):
                yield
        elif is_open and self.dialect.tuning:
            with self._savepoint(self.dialect.tuning, keep=False):
                yield
        else:
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        if not self.has_transactions:
            yield
            return
        is_open = self._callers_transaction()
        if is_open:
            with self._savepoint((), keep=True):
                yield
        elif is_open is None and self.dialect.open_transactions is not None:
            # The engine counts one that the driver keeps open, which the caller may have used.
            # A rollback could undo that work too.
            with self._savepoint((), keep=True):
                yield
            self._commit()
        else:
            begin = () if self._begins_by_itself() else self.dialect.begin_writing
            with self._our_transaction(begin, commit=True):
                yield

    def _commit(self) -> None:
        with self._running(self.writer.render("engines/finish", commit=True)):
            self._finish(commit=True)

    @contextmanager
    def _our_transaction(self, opening: tuple[str, ...], commit: bool) -> Iterator[None]:
        is_committed = False
        try:
            for statement in opening:
                self.rows(statement)
            yield
            if commit:
                self._commit()
                is_committed = True
        finally:
            if not is_committed:
                with suppress(Exception):  # the connection may be gone, and its transaction with it
                    self._finish(commit=False)

    @contextmanager
    def _savepoint(self, opening: tuple[str, ...], keep: bool) -> Iterator[None]:
        """Run in a savepoint, so that the caller's transaction escapes our errors and settings."""
        savepoint = self.dialect.savepoint
        if savepoint is None:
            yield
            return
        self.rows(savepoint.make)
        is_kept = False
        try:
            for statement in opening:
                self.rows(statement)
            yield
            is_kept = keep
        finally:
            with suppress(OneRError):  # the connection may be gone
                if not is_kept:
                    self.rows(savepoint.undo)
                if savepoint.release:
                    self.rows(savepoint.release)

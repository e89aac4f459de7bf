"""Opening nbgrader's gradebook so that a busy database means waiting, not failing."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from nbgrader.api import Base, Gradebook
from nbgrader.coursedir import CourseDirectory
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy import URL, create_engine, inspect, make_url
from sqlalchemy.exc import DatabaseError

from grader.errors import UserError

PATIENCE_SECONDS = 600

log = logging.getLogger(__name__)


def gradebook_url(coursedir: CourseDirectory) -> URL:
    """nbgrader pastes the course's path into a URL, where `?` and `%` have other meanings."""
    url, path = make_url(coursedir.db_url), Path(coursedir.root, "gradebook.db")
    if coursedir.db_url == f"sqlite:///{path}":
        url = URL.create("sqlite", database=str(path))
    if url.database == str(path) and not path.exists():
        _bring_home(Path(str(path).partition("?")[0]), path)
    return url


def _bring_home(stray: Path, path: Path) -> None:
    """Fetch a gradebook that was made outside the course, at its path cut short by a `?`."""
    if stray.is_file() and not stray.is_symlink() and stray.read_bytes().startswith(b"SQLite"):
        log.warning("The gradebook was at %s. It is now %s, with a link left there.", stray, path)
        stray.rename(path)
        stray.symlink_to(path)


@contextmanager
def open_gradebook(url: URL, course_id: str) -> Iterator[Gradebook]:
    try:
        if url.get_backend_name() == "sqlite" and url.database:
            _wait_until_free(url.database)
            url = url.update_query_dict({"timeout": str(PATIENCE_SECONDS)})
        _create_if_empty(url)
        with Gradebook(url, course_id or "default_course") as gradebook:
            yield gradebook
    except (DatabaseError, sqlite3.DatabaseError) as error:
        cause = getattr(error, "orig", error)
        raise UserError(f"Cannot use the gradebook {url.database}: {cause}.") from error


def _wait_until_free(path: str) -> None:
    """Wait in short steps, because Ctrl-C does not interrupt SQLite's own waiting."""
    with closing(sqlite3.connect(path, timeout=1)) as connection:
        for second in range(PATIENCE_SECONDS):
            try:
                connection.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                if second == 0:
                    log.warning("Waiting for the gradebook, which another program is using.")


def _create_if_empty(url: URL) -> None:
    """nbgrader would run the `alembic` program, which is on the PATH only in an activated venv."""
    engine = create_engine(url)
    try:
        with engine.begin() as connection:
            if not inspect(connection).get_table_names():
                MigrationContext.configure(connection).stamp(ScriptDirectory(ALEMBIC_DIR), "head")
                Base.metadata.create_all(connection)
    finally:
        engine.dispose()

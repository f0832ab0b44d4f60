"""The state folder: an SQLite database, and the files that it refers to.

A file is synced and in place before the transaction that refers to it commits, and files are
moved or deleted only under the write lock. So a crash leaves at most files that nothing refers to.
"""

import errno
import os
import shutil
import sqlite3
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import in_use, remove_abandoned

if sys.platform != "win32":  # where the commands that need a state folder are refused
    import fcntl

DATABASE = "linker.db"

_MIGRATIONS = (
    """
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE projects (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        options TEXT NOT NULL,
        phase TEXT NOT NULL,
        run INTEGER NOT NULL DEFAULT 0,
        created REAL NOT NULL,
        expires REAL NOT NULL,
        failure TEXT NOT NULL DEFAULT '',
        detail TEXT NOT NULL DEFAULT '',
        standing INTEGER NOT NULL,
        study TEXT NOT NULL
    );
    CREATE INDEX projects_by_phase ON projects (phase);
    CREATE TABLE parties (
        project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
        name TEXT NOT NULL,
        token_hash BLOB,
        rows INTEGER NOT NULL DEFAULT 0,
        header BLOB,
        sha256 BLOB,
        PRIMARY KEY (project, name)
    );
    CREATE TABLE changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
        party TEXT NOT NULL,
        sha256 BLOB NOT NULL,
        run INTEGER,
        UNIQUE (project, party, sha256)
    );
    CREATE INDEX changes_by_run ON changes (project, run);
    CREATE TABLE audit (id INTEGER PRIMARY KEY, project TEXT, entry TEXT NOT NULL);
    """,
    """
    CREATE TABLE lost_runs (
        project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
        first INTEGER NOT NULL,
        last INTEGER NOT NULL
    );
    """,
    """
    ALTER TABLE projects ADD COLUMN has_recipient INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE projects ADD COLUMN recipient_token_hash BLOB;
    """,
)
"""Step n takes the state from version n to n + 1."""

_RESERVE_BYTES = 1 << 20
_UNWRITABLE = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE")


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, sqlite3.Error):
        return getattr(error, "sqlite_errorname", "") in _UNWRITABLE
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def sync(path: Path) -> None:
    """Put a file's bytes, or a folder's names, on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


class State:
    """One state folder. Threads may share it, and several processes may open it."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder.absolute()
        self.projects = self.folder / "projects"
        self.scratch = self.folder / "scratch"
        self.tls = self.folder / "tls"
        self._reserve = self.folder / "reserve"
        self._local = threading.local()
        database = self.folder / DATABASE
        if not database.exists():
            if not create:
                raise BloomlinkError(
                    f"{folder} is not a linker's state folder. "
                    "Check --state, or start `linker serve` on it first."
                )
            # A server deletes from these whatever its database does not refer to.
            for taken in (*self.projects.glob("*"), *self.scratch.glob("*")):
                raise BloomlinkError(
                    f"{folder} holds {taken.relative_to(self.folder)}, but is not a linker's state "
                    "folder. Give --state a new or empty folder."
                )
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            database.touch(0o600)
        try:
            self._migrate()
        except sqlite3.DatabaseError as error:
            raise BloomlinkError(
                f"{database} cannot be opened: {error}. Check its permissions and the free disk "
                "space, or restore a backup with `linker restore`."
            ) from None
        for part in (self.projects, self.scratch, self.tls):
            part.mkdir(0o700, exist_ok=True)

    @property
    def db(self) -> sqlite3.Connection:
        """This thread's connection."""
        db: sqlite3.Connection | None = getattr(self._local, "db", None)
        if db is None:
            db = sqlite3.connect(self.folder / DATABASE, timeout=60, isolation_level=None)
            for pragma in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
                db.execute(f"PRAGMA {pragma}")
            self._local.db = db
        return db

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Hold the write lock, and commit if the block succeeds."""
        try:
            with self.db as db:
                db.execute("BEGIN IMMEDIATE")
                yield db
        except sqlite3.OperationalError as error:
            if not is_disk_full(error):
                raise OSError(errno.EIO, str(error), str(self.folder / DATABASE)) from error
            self._reserve.unlink(missing_ok=True)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self.folder)) from error

    def keep_reserve(self) -> None:
        """Hold back some space, so that a full disk can still record a failure or a deletion."""
        if not self._reserve.exists() and self.free_bytes() > 4 * _RESERVE_BYTES:
            with suppress(OSError):
                self._reserve.write_bytes(bytes(_RESERVE_BYTES))

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.folder).free

    @contextmanager
    def draft_folder(self) -> Iterator[Path]:
        """A new folder that is deleted after the block, unless the block moves it."""
        with ExitStack() as held:
            with self.transaction():  # so that nobody sees the folder before it is in use
                remove_abandoned(self.scratch.iterdir())
                folder = Path(tempfile.mkdtemp(dir=self.scratch))
                held.callback(remove, folder)
                held.enter_context(in_use(folder))
            yield folder

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Be the only server of this folder. The lock ends with the process."""
        with (self.folder / "serve.lock").open("w") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise BloomlinkError(
                    f"Another linker is serving {self.folder}. Stop it, or use another --state."
                ) from None
            yield

    def _version(self) -> int:
        version: int = self.db.execute("PRAGMA user_version").fetchone()[0]
        if version > len(_MIGRATIONS):
            raise BloomlinkError(
                f"{self.folder} has state version {version}, and this release knows up to "
                f"{len(_MIGRATIONS)}. Upgrade Bloomlink."
            )
        return version

    def _migrate(self) -> None:
        if self._version() < len(_MIGRATIONS):
            with self.transaction() as db:
                for statement in "".join(_MIGRATIONS[self._version() :]).split(";"):
                    db.execute(statement)
                db.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")
        self.db.execute("PRAGMA journal_mode = WAL")

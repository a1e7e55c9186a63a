"""Cookie sessions that the server can revoke, so that no cookie is replayed after sign-out."""

import secrets
from pathlib import Path

from flask import Flask, Request, request, session
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface


class RevocableSessions(SecureCookieSessionInterface):
    """A signed-in session is valid while a file with its id exists in `runtime_directory`."""

    def __init__(self, port: int, runtime_directory: Path) -> None:
        # Cookies are not scoped by port, so the name keeps two servers on one host apart.
        self._cookie_name = f"formicary-{port}"
        self._directory = runtime_directory

    def start_session(self) -> None:
        """Replace the current session with an empty one that has a new id."""
        self.end_session()
        session["id"] = secrets.token_hex(16)
        self._directory.mkdir(0o700, exist_ok=True)  # in case a temporary-file cleaner removed it
        self._get_marker_path(session["id"]).touch()

    def end_session(self) -> None:
        """Revoke and clear the current session."""
        if "id" in session:
            self._get_marker_path(session["id"]).unlink(missing_ok=True)
        session.clear()

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        """Load the session from its cookie, and clear it if it has been revoked."""
        cookie_session = super().open_session(app, request)
        if cookie_session and not self._get_marker_path(cookie_session.get("id", "")).exists():
            cookie_session.clear()
        return cookie_session

    def get_cookie_name(self, app: Flask) -> str:
        return self._cookie_name

    def get_cookie_path(self, app: Flask) -> str:
        return request.script_root or "/"

    def get_cookie_secure(self, app: Flask) -> bool:
        # A forged header only affects the cookie of the client that forges it.
        return request.is_secure or request.headers.get("X-Forwarded-Proto", "").startswith("https")

    def _get_marker_path(self, session_id: str) -> Path:
        return self._directory / f"session-{session_id}"

"""Access control: a Host check on every request, and tokens for private and admin pages."""

import hmac
import ipaddress
import re
import secrets
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from enum import IntEnum
from pathlib import Path

from flask import Flask, abort, redirect, render_template, request, session, url_for
from werkzeug.wrappers import Response

from webui.sessions import RevocableSessions

# These endpoints reveal nothing about the collection, so they never require a token.
_PUBLIC_ENDPOINTS = {
    "static",
    "signin",
    "signout",
    "api.get_openapi_document",
    "api.cluster_documents",
    "search.get_opensearch_description",
    "search.get_widget_script",
}
_HOST_HEADER_PATTERN = re.compile(r"(?:\[([\da-f:.]+)\]|([\w.-]+?)\.?)(?::\d*)?")
_LOCAL_PATH_PATTERN = re.compile(r"/(?![/\\])[!-~]*")
_ADMIN_REQUIRED_MESSAGE = (
    "This needs the admin's token: `FORMICARY_TOKEN`, or else the one that `formicary serve` "
    "printed when it last started."
)


class Role(IntEnum):
    """A client's privilege level. Each role has the permissions of the lower ones."""

    VISITOR = 0
    READER = 1
    ADMIN = 2


def is_admin() -> bool:
    """Return whether the current request's session has the admin role."""
    return session.get("role") == Role.ADMIN


class AccessControl:
    """Authenticates requests by bearer token or session cookie, and validates their Host header.

    `token` grants the admin role, and `reader_token`, unless empty, the reader role. `hosts` lists
    the host names to accept besides localhost, this machine's name and IP addresses.
    """

    def __init__(
        self,
        token: str,
        hosts: Iterable[str],
        port: int,
        runtime_directory: Path,
        reader_token: str = "",
    ) -> None:
        self.token = token
        self._sessions = RevocableSessions(port, runtime_directory)
        self._role_by_token = {reader_token: Role.READER, token: Role.ADMIN}
        self._allowed_hosts = set(map(_normalize_host, ("localhost", socket.gethostname(), *hosts)))

    def install_hooks(self, app: Flask, is_private: Callable[[], bool]) -> None:
        """Add the access checks and the sign-in and sign-out routes to `app`.

        While `is_private()` is true, every endpoint that reads the index requires a token.
        """

        def require_reader() -> None:
            is_public = request.endpoint is None or request.endpoint in _PUBLIC_ENDPOINTS
            if not is_public and self._get_role() < Role.READER and is_private():
                abort(403, "This search includes a private site, so it needs a token.")

        def authorize_response(response: Response) -> Response:
            # A private site may have been indexed while the request was being handled.
            try:
                if response.status_code not in (403, 503):
                    require_reader()
            except Exception as error:
                return app.make_response(app.handle_user_exception(error))
            if self._get_role() > Role.VISITOR:
                response.headers["Cache-Control"] = "private"
            return response

        # A new key for each run invalidates all sessions, since the token may have changed.
        app.secret_key = secrets.token_bytes(32)
        app.config.update(SESSION_COOKIE_SAMESITE="Lax")
        app.session_interface = self._sessions
        app.before_request(self._check_host)
        app.before_request(require_reader)
        app.after_request(authorize_response)
        app.add_url_rule("/signin", "signin", self._sign_in, methods=["GET", "POST"])
        app.add_url_rule("/signout", "signout", self._sign_out, methods=["POST"])

    def require_admin(self) -> None:
        """Abort with 403 unless the client is the admin, or with 400 on a wrong CSRF token.

        No client IP address is trusted: behind a reverse proxy, every request comes from loopback.
        """
        if self._get_bearer_role() == Role.ADMIN:
            return
        if not is_admin():
            is_reader = self._get_role() == Role.READER
            abort(403, "A reader's token only searches. " * is_reader + _ADMIN_REQUIRED_MESSAGE)
        if request.method == "POST" and not _matches_secret(
            request.form.get("csrf", ""), session["csrf"]
        ):
            abort(400, "The form is out of date. Reload the page and try again.")

    def _get_role(self) -> Role:
        """Return the higher of the roles that the bearer token and the session grant."""
        return max(self._get_bearer_role(), Role(session.get("role", Role.VISITOR)))

    def _get_bearer_role(self) -> Role:
        authorization = request.authorization
        if authorization and authorization.type == "bearer":
            return self._get_token_role(authorization.token or "")
        return Role.VISITOR

    def _get_token_role(self, submitted_token: str) -> Role:
        """Return the role that `submitted_token` grants, which is VISITOR for an unknown token."""
        roles = (
            role
            for token, role in self._role_by_token.items()
            if token and _matches_secret(submitted_token, token)
        )
        return max(roles, default=Role.VISITOR)

    def _sign_in(self) -> Response | str:
        """Render the sign-in form, or start a session for the submitted token and redirect.

        The form posts the token, or a whole sign-in URL. Only the link that `serve` prints has the
        token in its query string.
        """
        if request.method == "GET" and "token" not in request.args:
            return render_template("signin.html", next_url=request.args.get("next", ""))
        token = request.values.get("token", "").strip()
        role = self._get_token_role(token) or self._get_token_role(token.rpartition("token=")[2])
        if not role:
            abort(403, "That is not this server's token.")
        if session.get("role") != role:
            self._sessions.start_session()
            session["role"] = int(role)
            if role == Role.ADMIN:
                session["csrf"] = secrets.token_urlsafe(24)
        next_path = _LOCAL_PATH_PATTERN.fullmatch(request.form.get("next", ""))
        home_url = url_for("sites.show_page" if role == Role.ADMIN else "search.show_page")
        return redirect(next_path[0] if next_path else home_url, 303)

    def _sign_out(self) -> Response:
        if is_admin():
            self.require_admin()  # checks the CSRF token
        self._sessions.end_session()
        return redirect(url_for("search.show_page"), 303)

    def _check_host(self) -> None:
        """Abort with 400 unless the Host header is allowed, to prevent DNS rebinding."""
        # Werkzeug's `request.host` is empty for a name with an underscore.
        match = _HOST_HEADER_PATTERN.fullmatch(request.headers.get("Host", "localhost").lower())
        host = match[1] or match[2] if match else ""
        if host not in self._allowed_hosts and not _is_ip_address(host):
            abort(400, f"The host name {host!r} is not allowed. List it under `web: hosts:`.")


def _normalize_host(host: str) -> str:
    """Return `host` as browsers send it: IDNA-encoded, in lowercase, without a trailing dot."""
    import idna  # slow to import, and only `serve` needs it

    with suppress(idna.IDNAError):
        host = host if host.isascii() else idna.encode(host, uts46=True).decode()
    return host.lower().rstrip(".")


def _matches_secret(value: str, secret: str) -> bool:
    """Compare `value` with `secret` in constant time."""
    return hmac.compare_digest(value.encode(), secret.encode())


def _is_ip_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True

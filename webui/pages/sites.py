"""The admin's pages for managing sites and their crawls."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

import msgspec
from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from msgspec import Meta
from werkzeug.wrappers import Response

from indexer.store.outcome import Outcome
from indexer.store.site_state import SiteState
from indexer.util.errors import FieldsError, FormicaryError
from search.backends.base import EmptyIndexError, SearchBackend
from webui.access import AccessControl
from webui.api.routes import make_json_response
from webui.arguments import parse_arguments
from webui.backend import Backend
from webui.pages.view_models import Pagination
from webui.template_filters import get_site_anchor

LOG_PAGE_SIZE = 100
_MAX_RECENT_PAGES = 8
_INVALID_FORM_STATUS = 400


class CrawlLogArguments(msgspec.Struct, frozen=True):
    site: str
    outcome: Outcome
    page: Annotated[int, Meta(ge=1, le=1_000_000)] = 1


def create_blueprint(access: AccessControl, backend: Backend) -> Blueprint:
    """Create the blueprint for /start, /sites, the routes below /sites, and /api/sites."""
    blueprint = Blueprint("sites", __name__)
    blueprint.before_request(access.require_admin)

    def get_site_or_404(url: str) -> SiteState:
        site = next((site for site in backend.collection.sites() if site.url == url), None)
        return site or abort(404, "There is no such site. It may have been removed.")

    def render_site_list(template: str, errors: Mapping[str, str] = {}, **context: Any) -> str:
        """Render a page with the sites' cards and the add form, whose field errors are `errors`."""
        return render_template(
            template,
            sites=backend.collection.sites(),
            site_titles=_load_or_empty(backend.engine.get_site_names),
            outcomes=list(Outcome),
            warnings=backend.get_warnings(),
            fields=request.form,
            errors=errors,
            **context,
        )

    @blueprint.get("/sites")
    def show_page() -> Response | str:
        if not backend.collection.sites() and _is_index_empty(backend.engine):
            return redirect(url_for(".show_start_page"))
        return render_site_list("sites.html")

    @blueprint.get("/start")
    def show_start_page(errors: Mapping[str, str] = {}) -> str:
        """Render the first-run page: a URL field, the crawl's progress and the latest pages."""
        pages = list(_load_or_empty(lambda: dict(backend.engine.list_titles())).items())
        return render_site_list(
            "start.html", errors, page_count=len(pages), recent_pages=pages[-_MAX_RECENT_PAGES:]
        )

    @blueprint.post("/start", endpoint="add_first_site")
    @blueprint.post("/sites")
    def add_site() -> Response | tuple[str, int]:
        is_first_run = request.endpoint == "sites.add_first_site"
        try:
            site_url = backend.save_site(request.form)
        except FieldsError as error:
            if is_first_run:
                return show_start_page(error.field_errors), _INVALID_FORM_STATUS
            return render_site_list("sites.html", error.field_errors), _INVALID_FORM_STATUS
        return _redirect_to_site(site_url, "Added.", is_first_run)

    @blueprint.route("/sites/edit", methods=["GET", "POST"])
    def edit_site() -> Response | tuple[str, int]:
        site = get_site_or_404(request.args.get("site", ""))
        errors = {}
        if request.method == "POST":
            try:
                return _redirect_to_site(backend.save_site(request.form, site.url), "Saved.")
            except FieldsError as error:
                errors = error.field_errors
        fields = request.form or backend.get_site_fields(site.url)
        page = render_template("site_edit.html", site=site, fields=fields, errors=errors)
        return page, _INVALID_FORM_STATUS if errors else 200

    @blueprint.route("/sites/remove", methods=["GET", "POST"])
    def remove_site() -> Response | str:
        """Ask for confirmation on GET, and request the site's removal on POST."""
        site = get_site_or_404(request.values.get("site", ""))
        if request.method == "GET":
            return render_template("site_remove.html", site=site)
        backend.request_removal(site.url)
        return redirect(url_for(".show_page"), 303)

    @blueprint.post("/sites/<any(recrawl, accept, stop):action>")
    def handle_crawl_action(action: str) -> Response:
        """Stop a site's crawl or request a recrawl. "accept" also accepts its held removals."""
        site = get_site_or_404(request.form["site"])
        if action == "stop":
            backend.collection.request_stop(site.url)
        elif not site.progress:
            backend.collection.request_recrawl(site.url, accept_removals=action == "accept")
        return _redirect_to_site(site.url, "", request.form.get("from") == "start")

    @blueprint.get("/sites/lookup")
    def show_lookup() -> str:
        """Render the page that explains why the URL in the argument `address` is not indexed."""
        url = request.args.get("address", "")
        finding, errors = None, {}
        try:
            finding = backend.check_url(url) if url.strip() else None
        except FormicaryError as error:
            errors["address"] = str(error)
        return render_template(
            "site_lookup.html", finding=finding, fields=request.args, errors=errors
        )

    @blueprint.get("/sites/log")
    def show_crawl_log() -> str:
        """Render one page of the URLs that had a given outcome in a site's latest crawl."""
        arguments = parse_arguments(CrawlLogArguments)
        entry_count = getattr(get_site_or_404(arguments.site).report, arguments.outcome)
        pagination = Pagination.from_row_count(entry_count, arguments.page, LOG_PAGE_SIZE)
        entries = backend.collection.crawl_log(
            arguments.site, arguments.outcome, LOG_PAGE_SIZE, pagination.row_slice.start
        )
        referrers_by_url = {}
        if arguments.outcome in (Outcome.FAILED, Outcome.REMOVED, Outcome.HELD):
            urls = [entry.url for entry in entries]
            referrers_by_url = backend.find_linking_pages(arguments.site, urls)
        return render_template(
            "site_log.html",
            arguments=arguments,
            entries=entries,
            entry_count=entry_count,
            pagination=pagination,
            referrers_by_url=referrers_by_url,
        )

    @blueprint.get("/api/sites")
    def get_sites_json() -> Response:
        return make_json_response(backend.collection.sites())

    return blueprint


def _redirect_to_site(site_url: str, message: str, is_first_run: bool = False) -> Response:
    """Flash any `message`, and redirect to the site's card, which then receives the focus."""
    if message:
        flash(f"{site_url}: {message}")
    endpoint = ".show_start_page" if is_first_run else ".show_page"
    return redirect(url_for(endpoint, _anchor=get_site_anchor(site_url)), 303)


def _is_index_empty(engine: SearchBackend) -> bool:
    """Return whether the index has no pages. An unreadable index does not count as empty."""
    try:
        return not engine.get_summary().pages
    except FormicaryError as error:
        return isinstance(error, EmptyIndexError)


def _load_or_empty(load_mapping: Callable[[], Mapping[str, str]]) -> Mapping[str, str]:
    """Return `load_mapping()`, or {} on FormicaryError, so that the pages work without an index."""
    try:
        return load_mapping()
    except FormicaryError:
        return {}

from playwright.sync_api import expect

from tests.weblogs.synthetic_logs import generate_log_lines


def test_the_last_analysis_is_shown_to_the_admin_with_titles(
    page, violations, serving, collection, tmp_path
):
    collection.add([{"url": "https://example.org/otters/index.html", "title": "All about otters"}])
    log_path = tmp_path / "access.log"
    log_path.write_text(
        "".join(generate_log_lines([["/otters/", "/<img>"]] * 20 + [["/other"]] * 15))
    )
    with serving(tmp_path) as server:
        page.expects_refusal = True
        assert page.goto(f"{server.url}profiles").status == 403
        assert page.goto(f"{server.url}api/profiles").status == 403
        page.goto(server.signin)
        page.get_by_role("link", name="Profiles").click()
        expect(page.locator("h1")).to_contain_text("No logs")

        collection.profiles([log_path])
        page.set_viewport_size({"width": 390, "height": 800})
        page.reload()
        expect(page.locator("h1")).to_have_text("2 profiles in 35 sessions")
        expect(page.locator("#profile-1")).to_contain_text("All about otters")
        expect(page.locator("#profile-1")).to_contain_text("/<img>")
        assert not violations()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_profiles_page_shows_unique_names_dates_and_log_files(page, serving, collection, tmp_path):
    collection.add([{"url": "https://unrelated.example/", "title": "Another site"}])
    log_path = tmp_path / "access.log"
    visits = [["/", *(f"/{part}/{n}" for n in range(5))] for part in ("dens", "pups")]
    log_path.write_text("".join(generate_log_lines(visits * 20)))
    first_day = collection.profiles([log_path]).first_day
    with serving(tmp_path) as server:
        page.goto(server.signin)
        page.get_by_role("link", name="Profiles").click()
        assert page.locator("[id^=profile-] h2 bdi").all_inner_texts() in (
            ["/", f"/ + /{part}/0"] for part in ("dens", "pups")
        )
        expect(page.locator("main")).to_contain_text(f"Visits from {first_day} to")
        expect(page.locator("main")).to_contain_text("in access.log")
        assert first_day[:2] in ("19", "20") and "Another site" not in page.content()

        collection.profiles_path.write_text("{")
        page.expects_refusal = True
        page.reload()
        expect(page.locator("main")).to_contain_text("The saved profiles cannot be read")

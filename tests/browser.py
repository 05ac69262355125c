"""Steps that several tests take in a browser."""


def press(page, key):
    """A key that leads to another page, which is then ready for the next."""
    with page.expect_navigation():
        page.keyboard.press(key)


def click(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def listed(page, what):
    """The values of one data- attribute, in the order of the page."""
    return page.locator(f"[data-{what}]").evaluate_all("(all, key) => all.map((one) => one.dataset[key])", what)


def overflowing(evaluate):
    """What reaches past the right edge of the window. A table may scroll, and a name may be cut short."""
    return evaluate(
        """[...document.querySelectorAll("body *:not(.scroll *, svg *, .crop *, .name *, .caption a *)")]
          .filter((one) => one.checkVisibility() && one.getBoundingClientRect().right > innerWidth + 1)
          .map((one) => one.outerHTML.slice(0, 80))"""
    )


def sign_in_again(page):
    """Answers the prompt of a page whose session has ended, with the page's `token`."""
    with page.context.expect_page() as opening:
        page.get_by_role("link", name="Sign in again").click()
    opening.value.get_by_label("Token").fill(page.token["token"])
    opening.value.get_by_role("button", name="Sign in", exact=True).click(no_wait_after=True)

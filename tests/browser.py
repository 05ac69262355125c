"""Steps in a browser that lead to another page."""


def press(page, key):
    """A key that leads to another page, which is then ready for the next."""
    with page.expect_navigation():
        page.keyboard.press(key)


def click(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()

"""Moving between pages in Chromium."""


def follow(page, name, role="link"):
    """Returns once the next page's scripts have run. Its controls are there to be used before that."""
    page.get_by_role(role, name=name, exact=True).click()
    page.wait_for_load_state()

"""What a browser would send from a page, for tests that have no browser."""

import re
from html.parser import HTMLParser


def token_of(page):
    return re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)[1]


def fields_of(page, action=None):
    """The fields of the last form that posts to the page itself or to `action`, as they are filled in."""
    parser = _Fields(action)
    parser.feed(page.text)
    return parser.found


class _Fields(HTMLParser):
    def __init__(self, action):
        super().__init__()
        self.action, self.found, self.form, self.name = action, {}, {}, None

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        if tag == "form":
            self.form = {}
            if given.get("method") == "post" and given.get("action") in (None, self.action):
                self.found = self.form
        elif tag in ("select", "textarea"):
            self.name = given.get("name")
        elif tag == "option" and self.name and ("selected" in given or self.name not in self.form):
            self.form[self.name] = [given.get("value") or ""]
        elif tag == "input" and "name" in given and given.get("type") != "file":
            is_box = given.get("type") in ("checkbox", "radio")
            if "checked" in given or not is_box:
                self.form.setdefault(given["name"], []).append(given.get("value", "on" if is_box else ""))

    def handle_data(self, data):
        if self.lasttag == "textarea" and self.name:
            self.form[self.name] = [data.removeprefix("\n").replace("\n", "\r\n")]

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.name = None

"""What a user does on the studio's pages."""

import re

from playwright.sync_api import expect

expect.set_options(timeout=25_000)


def go(tab, name):
    tab.get_by_role("link", name=name, exact=True).first.click()


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def box(tab, label):
    return tab.get_by_label(label, exact=True)


def problem(tab):
    return tab.locator(".problem:visible")


def ending(tab):
    """Winds the fight to its end, and reads how it ended."""
    tab.locator(".viewer").press("End")
    return tab.inner_text(".result")


def hold(tab, route):
    """Requests of that route are listed here, and wait until the test lets them continue."""
    held = []
    tab.route(re.compile(rf"api/(?:{route})\?"), lambda request: held.append(request))
    return held

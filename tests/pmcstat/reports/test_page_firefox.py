"""The page, in headless Firefox."""
# test-tag: plain

import page_cases


class Firefox(page_cases.PageCases):
    browser_name = "firefox"

"""Open every page of the built book in Chromium, from a loopback server. Run `make book` first."""

import functools
import http.server
import json
import re
import shutil
import threading
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
HTML = ROOT / "_build/html"
CHAPTERS = re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text())
PAGES = [f"{name}.html" for name in (*CHAPTERS, "search", "genindex")]
PHONE = {"width": 375, "height": 740}

FAULTS = """() => {
  const all = selector => [...document.querySelectorAll(selector)];
  const prose = document.querySelector('main').cloneNode(true);
  prose.querySelectorAll('pre, code, script, mjx-container, .cell_output').forEach(e => e.remove());
  return [
    ...all('.math').filter(e => !e.querySelector('mjx-container'))
      .map(e => 'unrendered math: ' + e.textContent),
    ...all('mjx-merror, merror, mtext[mathcolor=red]').map(e => 'broken math: ' + e.textContent),
    ...all('mjx-container').filter(e => e.textContent.includes('???'))
      .map(e => 'broken reference in math: ' + e.textContent),
    ...(prose.textContent.match(/\\$[^$]*\\$|\\\\[a-z]{2,}/g) ?? []).map(t => 'raw TeX: ' + t),
    ...all('img').filter(e => !e.naturalWidth).map(e => 'broken image: ' + e.src.slice(0, 80)),
    ...all('article img').filter(e => !e.alt || e.alt.endsWith('.png'))
      .map(e => 'no alt text: ' + e.src.slice(0, 80)),
    ...(document.documentElement.scrollWidth > innerWidth ? ['sideways scrolling'] : []),
  ];
}"""


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site():
    assert HTML.is_dir(), "Run `make book` first."
    handler = functools.partial(QuietHandler, directory=HTML)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "Install Chromium or Chrome."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport=PHONE)
    yield page
    page.close()


def faults_of(page, site, name):
    faults = []

    def block(route):
        faults.append(f"request leaves the machine: {route.request.url}")
        route.abort()

    page.route(lambda url: not url.startswith(site), block)
    page.on("console", lambda m: m.type == "error" and faults.append(f"console: {m.text}"))
    page.on("pageerror", lambda error: faults.append(f"console: {error}"))
    page.goto(site + name)
    page.evaluate("async () => { await window.MathJax?.startup?.promise }")
    faults += page.evaluate(FAULTS)
    links = page.eval_on_selector_all("a[href]", "links => links.map(link => link.href)")
    return faults + [f"broken link: {url}" for url in set(links) if is_broken(url, site)]


def is_broken(url, site):
    if not url.startswith(site):
        return False
    parts = urlsplit(url)
    file = HTML / unquote(parts.path).lstrip("/")
    if not file.exists():
        return True
    return bool(parts.fragment) and f'id="{unquote(parts.fragment)}"' not in file.read_text()


@pytest.mark.parametrize("name", PAGES)
def test_page_has_no_fault(page, site, name):
    faults = faults_of(page, site, name)
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    ("planted", "fault"),
    [
        (r'<span class="math">\(\frac{1}\)</span>', "broken math"),
        (r'<span class="math">\(\nosuchmacro\)</span>', "broken math"),
        (r'<span class="math">\(x</span>', "unrendered math"),
        (r"<p>$\pi$</p>", "raw TeX"),
        ('<a href="index.html#nowhere">link</a>', "broken link"),
        ('<img src="missing.png" alt="Nothing">', "broken image"),
        ("<script>console.error('planted')</script>", "console"),
        ("<script>document.body.style.width = '900px'</script>", "sideways"),
        ('<img src="http://localhost:{port}/index.html" alt="Elsewhere">', "request leaves"),
    ],
)
def test_planted_fault_is_found(page, site, planted, fault):
    planted = planted.replace("{port}", str(urlsplit(site).port))
    source = (HTML / "book/glossary.html").read_text().replace("</h1>", "</h1>" + planted)
    page.route(
        "**/glossary.html", lambda route: route.fulfill(body=source, content_type="text/html")
    )
    assert any(found.startswith(fault) for found in faults_of(page, site, "book/glossary.html"))


def test_two_sliders_change_their_frames(page, site):
    names = [name for name in PAGES if 'class="slider"' in (HTML / name).read_text()]
    assert len(names) >= 2
    for name in names:
        page.goto(site + name)
        shown = page.locator(".slider img:visible")
        before = shown.get_attribute("src")
        page.locator(".slider input").press("End")
        assert shown.get_attribute("src") != before
        assert page.locator(".slider output").inner_text() == shown.get_attribute("data-setting")


@pytest.mark.parametrize("notebook", sorted(path.name for path in ROOT.glob("book/*.ipynb")))
def test_notebook_downloads_from_its_page(page, site, notebook):
    page.goto(f"{site}book/{Path(notebook).stem}.html")
    link = page.locator("a.btn-download-source-button").first.evaluate("link => link.href")
    downloaded = page.request.get(link).json()
    assert downloaded["cells"] == json.loads((ROOT / "book" / notebook).read_text())["cells"]

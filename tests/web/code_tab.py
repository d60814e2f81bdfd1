"""The Code tab, driven as its user drives it, in a Chromium that reaches only the loopback address."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.support import eventually
from tests.viewer import viewer

# A guard against hanging, not a measure of speed.
PATIENCE_MS = 90_000
WINDOW = {"width": 1366, "height": 768}
# For tests that look at no verdict, since the preview would judge every edit.
NO_BROWSER = {"ORCHESTRATOR_CHROMIUM": "/absent", "ORCHESTRATOR_FIREFOX": "/absent"}
HTML = "<img src=x onerror=alert(1)>"


@contextmanager
def users_browser():
    expect.set_options(timeout=PATIENCE_MS)
    with viewer() as browser:
        yield browser


class Tab:
    """Leaving its `with` fails if the page threw, broke its CSP, or asked any other server for anything."""

    def __init__(self, browser, url):
        self.url = url
        self.faults = []
        # An animation would have the page painted again and again.
        self.context = browser.new_context(viewport=WINDOW, reduced_motion="reduce")
        self.context.set_default_timeout(PATIENCE_MS)
        self.context.on("weberror", lambda error: self.faults.append(error.error))
        self.context.on("console", self._on_console)
        self.context.on("request", self._on_request)
        self.page = self.context.new_page()
        self.page.goto(url)
        self.find = self.page.locator
        self.press = self.page.keyboard.press
        self.editor = self.find("#sheet .cm-content")
        self.console = self.find("#console")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.context.close()
        self.assert_no_faults()

    def assert_no_faults(self):
        faults, self.faults = self.faults, []
        assert not faults, faults

    def _on_console(self, message):
        # Chromium gives text that is typed over a selection a style attribute, which the policy rightly blocks.
        typed_over = "inline style" in message.text and "style attributes" in message.text
        if message.type == "error" and "Failed to load resource" not in message.text and not typed_over:
            self.faults.append(message.text)

    def _on_request(self, request):
        if not request.url.startswith(self.url.partition("/code/")[0]) or request.headers.get("referer"):
            self.faults.append((request.url, request.headers))

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def open(self, path):
        self.press("Control+p")
        self.find("#filter").fill(path)
        expect(self.find("#tree .row").first).to_have_attribute("title", path)
        self.find("#tree .row").first.click()
        expect(self.find("#where")).to_have_text(path)

    def append(self, text):
        self.editor.focus()
        self.press("Control+End")
        self.page.keyboard.insert_text(text)

    def replace(self, text):
        self.editor.focus()
        self.press("Control+a")
        self.page.keyboard.insert_text(text)

    def compose(self, *texts, chosen=None):
        """As an input method does: it shows each text in turn, and Enter then ends that with the chosen word."""
        session = self.context.new_cdp_session(self.page)
        for text in texts:
            session.send(
                "Input.imeSetComposition", {"text": text, "selectionStart": len(text), "selectionEnd": len(text)}
            )
        if chosen:
            session.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
            session.send("Input.insertText", {"text": chosen})

    def save(self):
        self.press("Control+s")
        expect(self.find("#save")).to_have_text("Saved")

    def send(self, line):
        expect(self.find("#send")).to_be_visible()
        self.press("Control+k")
        self.page.keyboard.insert_text(line)
        self.press("Enter")

    def run(self, line, answer):
        self.send(line)
        expect(self.console).to_contain_text(answer)
        expect(self.find("#send")).to_be_visible()

    def expect_verdicts(self, chromium, firefox=None):
        expect(self.find(".card .verdict")).to_have_text([chromium, firefox or chromium])

    def picture_box(self, engine):
        """Within its frame. A newer picture may replace it at any time, so it is found and measured in one step."""
        measure = """engine => {
            const screen = document.querySelector(`#${engine} .screen`), image = screen?.querySelector("img");
            if (image?.dataset.surface !== document.querySelector("#surface").value) return null;
            const [outer, {x, y, width, height}] = [screen, image].map(one => one.getBoundingClientRect());
            return {x: x - outer.x, y: y - outer.y, width, height, scale: width / image.naturalWidth};
        }"""
        return eventually(lambda: self.page.evaluate(measure, engine), PATIENCE_MS / 1000)

    def point_at(self, engine, x, y):
        """At a point of the extension's page."""
        box = self.picture_box(engine)
        position = {"x": box["x"] + x * box["scale"], "y": box["y"] + y * box["scale"]}
        self.find(f"#{engine} .screen").hover(position=position)

    def click_picture(self, engine, x, y):
        self.point_at(engine, x, y)
        self.page.mouse.down()
        self.page.mouse.up()

    def pictures(self):
        """For each browser, the colour at the foot of its screenshot."""
        return self.page.evaluate(
            """[...document.querySelectorAll(".card img")].map(image => {
                const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext("2d");
                canvas.drawImage(image, 0, 0);
                return [...canvas.getImageData(image.naturalWidth / 2, image.naturalHeight - 4, 1, 1).data].slice(0, 3);
            })"""
        )

"""What a person does on the page, and what they see."""

import contextlib
import threading

from playwright.sync_api import expect

from connectx.web.server import listen

DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
PASTE = """text => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    const event = new ClipboardEvent("paste", { clipboardData, bubbles: true });
    document.activeElement.dispatchEvent(event);
}"""


@contextlib.contextmanager
def serving(app, port=0):
    server = listen(app, port)
    thread = threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}/"
    finally:
        server.shutdown()
        thread.join()


class Visitor:
    def __init__(self, page):
        self.page, self.find = page, page.locator
        self.status, self.error = page.get_by_role("status"), page.get_by_role("alert")

    def visit(self, link="/"):
        self.page.goto(link)
        expect(self.find("#board")).to_be_focused()

    def leave(self, forgetting=False):
        self.page.goto("/static/icon.svg")
        if forgetting:
            self.page.evaluate("localStorage.clear(), sessionStorage.clear()")

    def sees(self, status, stones):
        expect(self.find(".stone")).to_have_count(stones)
        expect(self.status).to_have_text(status)

    def column(self, number):
        return self.find(".column").nth(number - 1)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def open(self, *files):
        self.find("#replay").set_input_files(files)

    def drop(self, *files):
        self.page.evaluate(DROP, [[file.name, file.read_text()] for file in files])

    def paste(self, text):
        self.page.evaluate(PASTE, text)

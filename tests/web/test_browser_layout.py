"""What must fit and stay in view, from a small phone to a large desktop."""

from playwright.sync_api import expect
from web.pages import by_mouse, card, wait_out_the_computer, with_clock
from web.players import record, rigged

from oddsmith._web.game import Game

SCREENS = [(360, 640), (390, 844), (640, 360), (844, 390), (768, 1024), (1366, 650), (1920, 950)]
PHRASES = [
    "Go to bed at ten",
    "HOMEWORK",
    "Photosynthesis",
    "W" * 20,
    "WWWWWW WWWWWW WWWWWW",
    "W W W W W W W W W W",
    "mother-in-law",
    "இனிய பிறந்தநாள் வாழ்த்துக்கள்",
    "صباح الخير يا صديقي",
    "春眠不觉晓处处闻啼鸟夜来风雨声花落知多少",
]
# From the boxes of the text itself, which owe nothing to how the page fits it.
MISFITS = r"""() => [...document.querySelectorAll(".front")].flatMap((front) => {
    const card = front.getBoundingClientRect();
    const label = front.querySelector(".place").getBoundingClientRect();
    const word = front.querySelector(".word"), faults = [];
    const texts = document.createTreeWalker(word, NodeFilter.SHOW_TEXT), range = new Range();
    while (texts.nextNode()) for (const found of texts.currentNode.data.matchAll(/\S+/g)) {
        range.setStart(texts.currentNode, found.index);
        range.setEnd(texts.currentNode, found.index + found[0].length);
        const boxes = [...range.getClientRects()];
        if (boxes.some((box) => box.top !== boxes[0].top) && !/\p{sc=Han}/u.test(found[0]))
            faults.push("broken");
        if (boxes.some((box) => box.left < card.left || box.right > card.right
            || box.top < card.top || box.bottom > card.bottom)) faults.push("clipped");
    }
    if (word.textContent && word.getBoundingClientRect().top < label.bottom - 1)
        faults.push("over its label");
    return faults.map((fault) => `${word.textContent}: ${fault}`);
})"""
TINY = """() => [...document.querySelectorAll("body *")]
    .filter((node) => [...node.childNodes].some((child) => child.data?.trim()))
    .filter((node) => parseFloat(getComputedStyle(node).fontSize) < 10)
    .map((node) => node.textContent)"""
COVERED = """() => {
    const notice = document.getElementById("problem").getBoundingClientRect();
    const board = document.querySelector(".board").getBoundingClientRect();
    return notice.bottom > board.top && notice.left < board.right;
}"""


def on_each_screen(page):
    for width, height in SCREENS:
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("document.fonts.ready")
        # Observers of a new size have run once the frame after it is painted.
        page.screenshot(clip={"x": 0, "y": 0, "width": 1, "height": 1})
        yield width, height


def test_every_phrase_fits_its_card_in_whole_words(visit, url, store, visitor):
    board = [phrase for phrase in PHRASES for _ in range(2)]
    store.add(Game("long", "hard", None, "", "perfect", board, 0.0))
    store.add(Game("solo", "hard", None, "", None, board, 0.0))
    visitor.play("long", range(19))
    visitor.play("solo", range(20))
    page = visit(url, "game/long")
    assert set(page.locator(".word").all_text_contents()[:19]) == {*PHRASES}
    for screen in on_each_screen(page):
        assert (screen, page.evaluate(MISFITS), page.evaluate(TINY)) == (screen, [], [])
        expect(card(page, 19)).to_be_in_viewport(ratio=0.99)
    page.goto(f"{url}/#/review/solo")
    page.get_by_role("slider").press("End")
    for screen in on_each_screen(page):
        assert (screen, page.evaluate(MISFITS), page.evaluate(TINY)) == (screen, [], [])


def test_the_warning_of_a_pass_stays_in_view_and_no_notice_covers_a_card(visit, url, store):
    game = rigged(store, level="hard", player="Nurul Aina binti Ibrahim", opponent="perfect")
    with store.changing(game) as borrowed:
        borrowed.flips += [0, 2, 4, 6, 8, 10, 0, 2]
    for locale in ("en-GB", "ms-MY"):
        page = visit(url, locale=locale)
        with_clock(page)
        page.goto(f"{url}/#/game/{game}")
        page.locator(".board").wait_for()
        wait_out_the_computer(page)
        page.route("**/flips", lambda route: route.abort())
        by_mouse(page, 19)
        expect(page.get_by_role("alert")).not_to_be_empty()
        for screen in on_each_screen(page):
            expect(page.locator(".warning")).to_be_in_viewport(ratio=0.99)
            assert (screen, page.evaluate(COVERED)) == (screen, False)


def test_the_menu_has_no_tiny_label(visit, url, store):
    record(store, "Aina", 9)
    page = visit(url)
    page.locator("tbody").wait_for()
    assert page.evaluate(TINY) == []

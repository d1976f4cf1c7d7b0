from vinculum.kb.followed.blocks import PAGES_A_BLOCK, Block
from vinculum.kb.followed.index import PageIndex
from vinculum.kb.followed.pages import Gone


def test_pages_are_found_as_blocks_come_change_and_go():
    def block(number, word):
        return Block.of(number, [Gone(f"{word} {number} {place}", 0) for place in range(PAGES_A_BLOCK)])

    def blocks_with(title):
        return [number for number, page in index.find(title) if page.title == title]

    index = PageIndex()
    # Enough that the recent terms join the others.
    for number in range(220):
        index.put(number, block(number, "old"))
        assert blocks_with(f"old {number} 255") == [number] and blocks_with("old 0 0") == [0]
    index.put(3, block(3, "new"))
    index.put(4, None)
    index.put(5, Block.of(5, [Gone("old 5 200", 0)]))
    assert list(map(blocks_with, ["old 3 9", "new 3 9", "old 4 9", "old 5 200", "old 6 9"])) == [[], [3], [], [5], [6]]

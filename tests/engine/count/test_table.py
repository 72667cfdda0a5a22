import random
from collections import Counter

import numpy as np

from tokstudio.corpus.batch import Batch
from tokstudio.engine.table import PieceTable


def add(table, texts, counts):
    batch = Batch.of(texts)
    return table.add(batch.data, batch.offsets[:-1], batch.offsets[1:], np.array(counts, np.int64))


def test_it_agrees_with_a_dict_while_it_grows():
    chance, table, expected = random.Random(0), PieceTable(), Counter()
    for _ in range(12):
        # Pieces that differ only in their trailing zeros must stay apart.
        texts = ["".join(chance.choices("\0\0a", k=chance.randint(0, 42))) for _ in range(3000)]
        counts = [chance.randint(1, 2**40) for _ in texts]
        known = len(table)
        numbers = add(table, texts, counts)
        for text, count in zip(texts, counts, strict=True):
            expected[text] += count
        order = list(expected)
        assert [order[number] for number in numbers] == texts
        assert Batch(*table.pieces(known)).texts() == order[known:]
    assert table.contents()[2].tolist() == list(expected.values())
    assert table.piece_bytes == sum(map(len, expected))


def test_a_piece_may_be_longer_than_the_whole_table():
    table, long = PieceTable(), "ACGT" * 100_000
    assert add(table, [long, long + "A", long], [1]).tolist() == [0, 1, 0]
    assert Batch(*table.pieces()).texts() == [long, long + "A"]

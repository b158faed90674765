import gzip
import zlib

import brotli
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from politespiders.readers.compression import BrokenEncoding, Decoder, split_encodings, zstd

PACKERS = [
    ("gzip", gzip.compress),
    ("gzip", lambda data: gzip.compress(data[:3]) + gzip.compress(data[3:])),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", lambda data: brotli.compress(data, quality=1)),
    ("zstd", zstd.compress),
]


def decode(encoding, packed, size):
    decoder = Decoder(encoding)
    pieces = [piece for at in range(0, len(packed), size) for piece in decoder.feed(packed[at : at + size])]
    decoder.finish()
    return pieces


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(PACKERS), st.binary(min_size=4), st.sampled_from([1, 20_000]), st.integers(1, 5000))
def test_any_split_gives_the_same_bytes_and_a_cut_is_noticed(packer, data, copies, size):
    encoding, pack = packer
    packed = pack(data * copies)
    assert b"".join(decode(encoding, packed, size)) == data * copies
    with pytest.raises(BrokenEncoding):
        decode(encoding, packed[:-1], size)


@pytest.mark.parametrize(("encoding", "pack"), PACKERS)
def test_a_bomb_comes_in_small_pieces(encoding, pack):
    pieces = decode(encoding, pack(bytes(20_000_000)), 1 << 20)
    assert sum(map(len, pieces)) == 20_000_000
    assert max(map(len, pieces)) <= 1 << 20


@pytest.mark.parametrize(
    ("header", "known", "others"),
    [
        ("identity, GZip", ["gzip"], []),
        ("deflate,br,", ["br", "deflate"], []),
        ("gzip, compress, zstd", ["zstd"], ["gzip", "compress"]),
        ("gzip, none", ["gzip"], []),
    ],
)
def test_a_list_of_encodings(header, known, others):
    assert split_encodings(header) == (known, others)


def test_padding_between_two_encodings_is_not_unpacked_without_end():
    padded = gzip.compress(gzip.compress(b"text") + bytes(30_000_000))
    with pytest.raises(BrokenEncoding, match="next to nothing"):
        list(Decoder("gzip", "gzip").feed(padded))


def test_too_many_encodings_are_refused():
    with pytest.raises(BrokenEncoding, match="more than 4"):
        Decoder(*["gzip"] * 5000).feed(b"")

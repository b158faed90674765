"""The archive's files: whole records or none."""

import gzip
import random
import resource
import signal
from itertools import accumulate

import pytest

from politespiders.store import archive
from politespiders.store.archive import ArchiveFiles


def member(kind, body=b""):
    return gzip.compress(b"WARC/1.1\r\nWARC-Type: %b\r\n\r\n%b" % (kind, body), compresslevel=0)


def pair(body):
    return member(b"request") + member(b"response", body)


INFO = member(b"warcinfo")


@pytest.fixture
def files(tmp_path):
    files = ArchiveFiles(tmp_path, "identity", 1, lambda name: INFO)
    yield files
    files.close()


def only_file(folder):
    (path,) = (folder / "archive").glob("*.gz")
    return path


@pytest.mark.parametrize("mark", ["", "junk", "first", "ahead"])
def test_a_file_cut_anywhere_keeps_exactly_its_whole_answers(tmp_path, mark):
    chance = random.Random(1)
    # A body may itself be an archive, whose records must not be taken for ours.
    parts = [INFO, pair(b"a"), pair(pair(b"inner")), pair(chance.randbytes(70_000)), pair(b"")]
    ends = list(accumulate(map(len, parts)))
    data = b"".join(parts)
    path = tmp_path / "archive/a.warc.gz"
    path.parent.mkdir()
    for size in [*range(ends[2] + 100), *chance.sample(range(len(data)), 50), len(data)]:
        path.write_bytes(data[:size])
        marked = {"first": str(ends[1]), "ahead": str(len(data))}.get(mark, mark)
        (path.parent / ".a.warc.gz.open").write_text(marked)
        archive.repair(tmp_path)
        whole = max((end for end in ends if end <= size), default=0)
        assert [kept.read_bytes() for kept in path.parent.iterdir()] == [data[:whole]] * bool(whole)


def test_a_file_that_was_closed_is_never_touched(tmp_path, files):
    files.add(pair(b"a"))
    path = files.close()
    path.write_bytes(b"the user's own doing")
    archive.repair(tmp_path)
    assert path.read_bytes() == b"the user's own doing"


def test_a_place_leads_to_its_records_and_no_file_is_overwritten(tmp_path, files):
    (tmp_path / "archive").mkdir()
    taken = tmp_path / "archive" / archive.file_name("identity", 1, 1)
    taken.write_bytes(b"from before a restore")
    places = [files.add(pair(b"a")), files.add(pair(b"b"))]
    files.close()
    places.append(files.add(pair(b"c")))
    assert [place.file for place in places] == [2, 2, 3]
    for place, body in zip(places, (b"a", b"b", b"c"), strict=True):
        data = (tmp_path / "archive" / archive.file_name("identity", 1, place.file)).read_bytes()
        assert data.startswith(INFO)
        assert gzip.decompress(data[place.offset :]).startswith(gzip.decompress(pair(body)))
    assert taken.read_bytes() == b"from before a restore"


def test_a_write_that_finds_no_room_leaves_nothing_of_itself(tmp_path, files):
    first, last = pair(b"first"), pair(b"last")
    files.add(first)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) is signal.SIG_IGN
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 24, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            files.add(bytes(1 << 24))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert files.add(last).offset == len(INFO + first)
    assert only_file(tmp_path).read_bytes() == INFO + first + last

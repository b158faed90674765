import pytest

from politespiders.policy.robots_status import RobotsStatus


@pytest.mark.parametrize(
    ("meaning", "statuses"),
    [
        (RobotsStatus.RULES, [200, 204, 206]),
        (RobotsStatus.REDIRECT, [301, 304, 308]),
        (RobotsStatus.ABSENT, [400, 401, 403, 404, 410, 451]),
        (RobotsStatus.UNREACHABLE, [None, 100, 408, 429, 500, 503, 999]),
    ],
)
def test_what_each_status_means(meaning, statuses):
    assert {RobotsStatus.of(status) for status in statuses} == {meaning}

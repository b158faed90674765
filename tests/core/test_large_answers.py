import asyncio
from types import SimpleNamespace

import pytest

from politespiders.core.large_answers import LargeAnswers
from politespiders.exceptions import Stopped
from tests.support.clock import in_loop, settle

MB = 1_000_000
TASKS = [SimpleNamespace(id=number) for number in range(5)]


@in_loop
async def test_large_answers_come_in_in_order_and_small_ones_never_wait():
    answers = LargeAnswers(room=10 * MB)
    waits = [asyncio.create_task(answers.wait_for_room(task, 6 * MB)) for task in TASKS[:4]]
    await answers.wait_for_room(TASKS[4], 100_000)
    await settle()
    assert [wait.done() for wait in waits] == [True, True, False, False]
    assert not answers.is_overfull
    answers.release(TASKS[1])
    await settle()
    assert [wait.done() for wait in waits] == [True, True, True, False]
    answers.run_stopping()
    with pytest.raises(Stopped):
        await waits[3]


@in_loop
async def test_one_that_is_larger_than_all_the_room_comes_in_on_each_try():
    answers = LargeAnswers(room=MB)
    for _ in range(2):
        await answers.wait_for_room(TASKS[0], 100 * MB)
    assert TASKS[0] in answers
    assert not answers.is_overfull


def test_answers_that_do_not_wait_can_overfill_it():
    answers = LargeAnswers(room=10 * MB)
    for task in TASKS:
        answers.count(task, 9 * MB)
    assert answers.is_overfull

from tests.support.clock import FakeClock


def test_the_wall_clock_follows_a_server_but_not_its_jitter():
    clock = FakeClock()
    clock.correct(lambda: clock.system() + 3600)
    assert clock.wall() == clock.system() + 3600
    clock.correct(lambda: clock.system() + 3600.5, tolerance=1)
    assert clock.wall() == clock.system() + 3600


def test_an_answer_that_took_long_corrects_nothing():
    clock = FakeClock()

    def after_a_freeze():
        true_time = clock.system()
        clock.now += 60
        return true_time

    clock.correct(after_a_freeze, tolerance=1)
    assert clock.wall() == clock.system()

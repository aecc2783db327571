"""A small run of the simulation: the promise holds on normal data, where a plain t-test breaks it."""

import pytest

from tests.bench import coverage


def test_recording_again_and_again_seldom_refutes_a_true_claim():
    refuted = coverage.growing("normal", looks=20, studies=600)
    assert refuted.anytime <= refuted.recorded <= 0.05 < refuted.plain_test


def test_a_false_claim_is_still_refuted():
    assert coverage.growing("normal", looks=20, effect=1.0, studies=100).recorded > 0.9


def test_many_groups_seldom_refute_a_true_claim():
    plain, corrected = coverage.grouped("normal", groups=20, studies=600)
    assert corrected <= 0.05 < plain


@pytest.mark.slow
def test_the_bootstrap_of_a_large_sample_covers_the_truth():
    covered, refuted = coverage.through_validate("median(y)", "normal", 2000, 0.0, studies=30)
    assert covered >= 0.85 and refuted <= 0.05

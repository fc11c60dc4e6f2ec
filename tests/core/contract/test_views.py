from dataclasses import replace

import numpy as np
import pytest
from markets import examples_of, window_of

from freight.core.contract.examples import walk_forward
from freight.core.contract.stack import Stack, concatenated


@pytest.mark.parametrize("seed", range(5))
def test_a_fold_learns_from_just_the_examples_whose_targets_were_known(seed):
    random = np.random.default_rng(seed)
    days = np.datetime64("2020-01-01") + random.integers(1, 9, 60).cumsum()
    kept = np.sort(random.choice(55, 40, replace=False))
    origins, ends = days[kept], days[kept + 5]
    folds = walk_forward(origins, ends, origins[[10, 20, 33]])
    assert [fold.tested for fold in folds] == [slice(10, 20), slice(20, 33), slice(33, 40)]
    for fold in folds:
        assert list(ends[fold.training]) == [end for end in ends if end <= origins[fold.tested.start]]


def test_components_that_begin_later_are_cut_by_their_periods():
    examples = examples_of(np.arange(20.0))
    span = replace(examples.span, components=np.arange(5.0, 20)[:, None])
    (fold,) = examples.walk_forward(10, folds=1)
    assert replace(examples, span=span).known_at(fold).span.components.ravel().tolist() == [5, 6, 7, 8, 9, 10]
    assert span.last(2).components.ravel().tolist() == [18, 19]


def test_a_plugin_may_change_its_copy_of_the_latest_values():
    examples = examples_of(np.array([1.0, 2, 3, 4]))
    latest = examples.latest
    latest *= 10
    assert (latest.ravel().tolist(), examples.latest.ravel().tolist()) == ([10, 20, 30], [1, 2, 3])


def test_the_last_rows_go_by_name():
    one, two = np.array([1.0, 2]), np.array([30.0, 40])
    rows = Stack.of([window_of([5.0, 6], b=one, a=two), window_of([7.0, 8], a=one, b=two)]).last_rows
    assert rows.target.tolist() == [6, 8]
    assert {name: signal.tolist() for name, signal in rows.signals.items()} == {"a": [40, 2], "b": [2, 40]}


def test_a_stack_reads_each_window_backwards_and_repeats_the_first_row_of_a_short_one():
    stack = Stack.of([window_of([1.0, 2]), window_of([3.0, 4, 5, 6])])
    assert stack.rows.target[stack.rows_back(3)].tolist() == [[2, 1, 1], [6, 5, 4]]


def test_a_part_of_a_stack_has_its_windows_and_no_other_row():
    random = np.random.default_rng(0)
    values = np.split(np.arange(200.0), np.sort(random.choice(np.arange(1, 200), 29, replace=False)))
    stack = concatenated([Stack.of(list(map(window_of, half))) for half in (values[:12], values[12:])])
    for _ in range(20):
        places, periods = np.flatnonzero(random.random(30) < 0.4), random.integers(1, 9, 30)
        part, expected = (
            stack.shortened(periods)[places],
            [values[place][-periods[place] :].tolist() for place in places],
        )
        assert [window.target.tolist() for window in part] == expected
        assert part.rows.target.tolist() == [value for window in expected for value in window]

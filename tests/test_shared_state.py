"""What threads and callers share: the cache, results that are worked out once, and the cores."""

import gc
import os
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise import cache, workspace
from slopewise.cache import Cache
from slopewise.checks.core import diagnosis
from slopewise.once import once
from slopewise.state import State
from slopewise.stats.linalg.row_blocks import one_blas_thread, together
from slopewise.views.shell.screen import open_screen
from tests.blas import blas_threads, two_blas_threads

MANY_ROWS = 10**6


def in_six_threads(work):
    barrier = threading.Barrier(6)
    with ThreadPoolExecutor(6) as pool:
        return list(pool.map(lambda _: (barrier.wait(), work())[1], range(6)))


def slowly(calls, result=object):
    calls.append(1)
    time.sleep(0.05)
    return result()


def test_once_and_the_cache_work_a_result_out_once_and_keep_no_failure():
    calls, shared = [], Cache(1000)

    class Holder:
        value = once(lambda self: slowly(calls))

    holder = Holder()
    assert len(set(in_six_threads(lambda: holder.value))) == 1
    assert len(set(in_six_threads(lambda: shared.remember("key", partial(slowly, calls), lambda _: 1)))) == 1
    assert len(calls) == 2
    with pytest.raises(ZeroDivisionError):
        shared.remember("other", lambda: 1 / 0, int)
    assert shared.remember("other", lambda: 7, int) == 7


def test_the_least_recently_used_goes_with_its_children_and_is_collected_outside_the_lock(monkeypatch):
    shared, made, locked = Cache(10**9), [], []
    monkeypatch.setattr(cache.gc, "collect", lambda: locked.append(shared._lock.locked()))

    def ask(key, size=4 * 10**8, parent=None):
        shared.remember(key, lambda: made.append(key), lambda _: size, parent)

    for arguments in (["a"], ["b"], ["child of b", 0, "b"], ["a"], ["c"], ["a"], ["child of b", 0, "b"]):
        ask(*arguments)
    assert made == ["a", "b", "child of b", "c", "child of b"]
    assert locked == [False]


def test_a_cached_screen_does_not_keep_an_evicted_fit_alive(monkeypatch):
    monkeypatch.setattr(workspace, "total_memory", lambda: 4 * 16_000_000)
    small = workspace.Workspace()
    fit = weakref.ref(open_screen(small, State.of({"data": "diamonds", "formula": "price ~ x"})).context.fit)
    assert fit() is not None
    open_screen(small, State.of({"data": "diamonds", "formula": "price ~ y"}))
    gc.collect()
    assert fit() is None


def test_six_threads_share_one_diagnosis(bundled, monkeypatch):
    calls, fit = [], sw.fit("mpg ~ hp", bundled("mtcars"))
    monkeypatch.setattr(diagnosis, "_diagnose", lambda subject: slowly(calls, list))
    in_six_threads(lambda: sw.check(fit))
    assert len(calls) == 1


def test_a_caller_cannot_change_what_is_cached(bundled):
    fit = sw.fit("mpg ~ hp", bundled("mtcars"))
    sw.check(fit)[0].fixes[0].changes.clear()
    assert sw.check(fit)[0].fixes[0].changes
    for array in (fit.residuals, fit.fitted, fit.leverage, fit.std_residuals, fit.folds.rows[0]):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    table = fit.augment()
    table.loc[table.index[0], "resid"] = 99
    assert fit.augment()["resid"].iloc[0] == fit.residuals[0] != 99


def test_jobs_inside_jobs_share_the_cores_and_the_callers_errstate(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 3)
    running, most = set(), []

    def leaf(number):
        running.add(number)
        time.sleep(0.02)
        most.append(len(running))
        running.remove(number)
        return number, np.geterr()["divide"]

    def branch(start):
        return together(MANY_ROWS, [partial(leaf, start + step) for step in range(4)])

    with np.errstate(divide="raise"):
        found = together(MANY_ROWS, [partial(branch, start) for start in (0, 4, 8, 12)])
    assert [each for part in found for each in part] == [(number, "raise") for number in range(16)]
    assert 1 < max(most) <= 3
    with pytest.raises(ZeroDivisionError):
        together(MANY_ROWS, [partial(leaf, 0), lambda: 1 / 0])


def test_a_core_that_comes_free_joins_jobs_that_are_under_way(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    started, both = threading.Event(), threading.Barrier(2)

    def first():
        started.set()
        time.sleep(0.2)

    meet = partial(both.wait, timeout=5)
    _, (_, *met) = together(MANY_ROWS, [started.wait, lambda: together(MANY_ROWS, [first, meet, meet])])
    assert sorted(met) == [0, 1]


def test_a_refit_keeps_the_rows_and_the_mark_of_a_search(bundled):
    cars = bundled("mtcars").assign(gappy=np.where(np.arange(32) < 6, np.nan, np.cos(np.arange(32))))
    best = sw.select(sw.fit("mpg ~ 1", cars), criterion="bic", candidates=["scale(wt)", "gappy"]).best
    robust = best.refit(se="HC3")
    assert (best.formula.text, robust.nobs, "optimistic" in str(robust)) == ("mpg ~ scale(wt)", 26, True)
    pd.testing.assert_series_equal(robust.tidy()["estimate"], best.tidy()["estimate"])
    assert (robust.refit(complete=()).nobs, best.refit(np.arange(20)).refit(se="HC3").nobs) == (32, 14)


def test_the_limit_on_blas_is_lifted_by_the_last_thread_out_though_another_set_it():
    first, second = one_blas_thread(), one_blas_thread()
    with two_blas_threads(), ThreadPoolExecutor(1) as other:
        other.submit(first.__enter__).result()
        with second:
            other.submit(first.__exit__, None, None, None).result()
            assert blas_threads() == {1}
        assert blas_threads() == {2}
        # Neither thread keeps the right to set the next limit to itself.
        assert other.submit(one_blas_thread()(blas_threads)).result() == {1}
        assert one_blas_thread()(blas_threads)() == {1}

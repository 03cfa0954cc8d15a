"""The tests run on one BLAS thread. Those of the limit itself need more."""

from contextlib import contextmanager

from threadpoolctl import OpenBLASController, threadpool_info, threadpool_limits


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@contextmanager
def two_blas_threads():
    with threadpool_limits(2, "blas"):
        # As in a program that set no limit, any thread may now set one.
        OpenBLASController.clear_controlling_thread()
        try:
            yield
        finally:
            OpenBLASController.clear_controlling_thread(force=True)

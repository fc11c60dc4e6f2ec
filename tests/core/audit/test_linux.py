import sys

import pytest
from markets import call

from freight.core.audit import linux

NAMES_A_THREAD = """
import pathlib, runpy, sys, threading
runpy.run_path(sys.argv[1])["forbid_writing"](pathlib.Path("scratch"))
def write(path):
    try:
        pathlib.Path(path).write_text("name")
    except PermissionError:
        return False
    return True
own_name = lambda: f"/proc/self/task/{threading.get_native_id()}/comm"
threading.Thread(target=lambda: print(write(own_name()), write("file"))).start()
"""


@pytest.mark.skipif(not linux.can_confine(), reason="the system has no Landlock")
def test_a_process_that_may_not_write_can_still_name_a_thread_as_cuda_must():
    assert call(sys.executable, "-c", NAMES_A_THREAD, linux.__file__).split() == ["True", "False"]

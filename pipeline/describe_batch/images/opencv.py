"""Load OpenCV late, since a run with nothing new needs none of it, and by one thread alone."""

import importlib
import threading
from functools import cache

_lock = threading.Lock()


@cache
def load_opencv() -> None:
    """Call it before anything that imports `cv2` on a thread.

    While it loads, OpenCV swaps its own entry in `sys.modules`, so Python's import lock does not
    keep a second thread from getting half of it.
    """
    with _lock:
        # Each core has an image of its own, so its threads would only wait for each other.
        importlib.import_module("cv2").setNumThreads(1)

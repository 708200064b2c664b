"""Loading a new model off the stream's thread."""

import threading
from collections.abc import Callable


class ModelLoader:
    """Runs `load` for one name at a time. Of those that come meanwhile, only the last counts."""

    def __init__(self, load: Callable[[str], None], log_error: Callable[[str], None]) -> None:
        self._load, self._log_error = load, log_error
        self._lock = threading.Lock()
        self._wanted: str | None = None
        self._thread: threading.Thread | None = None

    def request(self, name: str) -> None:
        with self._lock:
            self._wanted = name
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="paralimr loader")
                self._thread.start()

    def wait(self) -> None:
        if thread := self._thread:
            thread.join()

    def _run(self) -> None:
        while True:
            with self._lock:
                name, self._wanted = self._wanted, None
                if name is None:
                    self._thread = None
                    return
            try:
                self._load(name)
            except Exception as error:  # whatever is wrong with the file, the old model goes on
                self._log_error(f"keeping the present model: {error}")

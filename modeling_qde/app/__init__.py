"""A local web page for the main jobs. It needs the extra `app`, and imports it only when it is served."""

import importlib.util
import os
import signal
import sys
import tempfile
from pathlib import Path

from ..model.errors import InputError


def serve(model: str | None = None, port: int | None = None, open_browser: bool = True) -> None:
    """Serve the page on this machine alone, until the process is interrupted."""
    if importlib.util.find_spec("gradio") is None:
        raise InputError(
            "the page needs Gradio", remedy="run `make app`, or `pip install '.[app]'` in a clone"
        )
    for name in ("SIGTERM", "SIGHUP"):  # so that closing the terminal removes the folder too
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: sys.exit(0))
    with tempfile.TemporaryDirectory(prefix="qde-app-") as uploads:
        # Gradio reads its settings as it is imported. Those meant for public demos must not reach it.
        for name in [name for name in os.environ if name.startswith("GRADIO_")]:
            del os.environ[name]
        os.environ |= {"GRADIO_TEMP_DIR": str(Path(uploads).resolve()), "GRADIO_ANALYTICS_ENABLED": "False"}
        from .server import run_server

        run_server(model, port, open_browser)

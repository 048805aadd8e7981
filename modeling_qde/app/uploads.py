"""Uploaded files. They are held in memory, and lie on disk only while they are being read."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import gradio as gr
from gradio.utils import get_upload_folder

MAX_BYTES = 50 << 20
QUEUE = "jobs"  # one for uploads and jobs, so that a job never overtakes the upload before it


class Upload(NamedTuple):
    name: str
    data: bytes

    def saved_in(self, folder: Path) -> Path:
        (path := Path(tempfile.mkdtemp(dir=folder), self.name)).write_bytes(self.data)
        return path


def upload_field(label: str) -> gr.State:
    """Add a field for one file. The state that it returns holds an `Upload`, or None."""
    field, held = gr.File(label=label, height=130, elem_classes="qde-upload"), gr.State(None)
    held.label = label  # by which errors name it
    field.upload(_take, field, held, show_progress="hidden", api_visibility="private", concurrency_id=QUEUE)
    field.clear(
        lambda: None, None, held, show_progress="hidden", api_visibility="private", concurrency_id=QUEUE
    )
    return held


def _take(name: str) -> Upload | None:
    path = Path(name).resolve()
    if not path.is_relative_to(get_upload_folder()):
        return None
    upload = Upload(path.name, path.read_bytes())
    path.unlink()
    return upload

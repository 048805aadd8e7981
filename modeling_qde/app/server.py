"""The page's server, which answers this machine's own page and nothing else."""

import re
import socket
import webbrowser
from contextlib import suppress
from pathlib import Path

import gradio as gr
import uvicorn
from fastapi import FastAPI
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..model.errors import InputError, option
from ..reports.page import BLUE
from . import items, results, words
from .uploads import MAX_BYTES

HOST, USUAL_PORT = "127.0.0.1", 7860

# Gradio can also serve files, fetch addresses and keep a history. The page needs none of that.
_PATHS = re.compile(
    r"/(|config|theme\.css|favicon\.ico|(assets|static|svelte)(/\w[\w.@-]*)+"
    r"|gradio_api/(info|app_id|upload|upload_progress|queue/(join|data)|heartbeat/\w+))"
)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self' data: blob:; "
    "script-src 'self' 'unsafe-inline' 'unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Refuses other sites' requests and routes that the page does not use, and bars outside requests."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else _refusal(scope)
        await (refusal or self.app)(scope, receive, send_with_headers)


def _refusal(scope: Scope) -> PlainTextResponse | None:
    headers = Headers(scope=scope)
    host, length = headers.get("host", ""), headers.get("content-length", "0")
    is_local = host.partition(":")[0] in (HOST, "localhost")
    if not is_local or headers.get("origin", f"http://{host}") != f"http://{host}":
        return PlainTextResponse("This server answers only its own page.", 403)
    if not _PATHS.fullmatch(scope["path"]):
        return PlainTextResponse("Not found.", 404)
    if int(length) > 2 * MAX_BYTES:
        return PlainTextResponse(f"That is over the limit of {MAX_BYTES >> 20} MB.", 413)
    return None


def build_page(model: str | None) -> gr.Blocks:
    served = items.ServedModel(model)
    with gr.Blocks(title="qde", analytics_enabled=False) as page:
        gr.Markdown(
            "# qde\nHow hard is a word or a test item? What you type or upload stays on this computer."
        )
        with gr.Tab("Words"):
            words.add_tab(page, served.for_words)
        with gr.Tab("Items"):
            items.add_tab(served)
        with gr.Tab("Results"):
            results.add_tab(page)
    return page


def run_server(model: str | None, port: int | None, open_browser: bool) -> None:
    with _listener(port) as listener:
        app = gr.mount_gradio_app(
            FastAPI(openapi_url=None),
            build_page(model),
            "/",
            server_name=HOST,
            footer_links=[],
            run_history=False,
            show_error=False,
            max_file_size=MAX_BYTES,
            ssr_mode=False,
            enable_monitoring=False,
            pwa=False,
            mcp_server=False,
            theme=gr.themes.Base(
                primary_hue="sky", font=["system-ui", "sans-serif"], font_mono=["monospace"]
            ).set(
                block_info_text_color="*block_title_text_color",
                button_primary_background_fill=BLUE,
                color_accent=BLUE,
                button_primary_background_fill_hover="#1f5574",
            ),
            css_paths=Path(__file__).with_name("page.css"),
        )
        address = f"http://{HOST}:{listener.getsockname()[1]}/"
        print(f"qde is at {address} (press Ctrl+C to stop it)", flush=True)
        if open_browser:
            webbrowser.open(address)
        config = uvicorn.Config(Guard(app), log_level="critical", ws="none", timeout_graceful_shutdown=1)
        uvicorn.Server(config).run([listener])


def _listener(port: int | None) -> socket.socket:
    """On the port that was asked for, or else on the usual one if it is free, or else on any."""
    if port is None:
        with suppress(OSError):
            return socket.create_server((HOST, USUAL_PORT))
    try:
        return socket.create_server((HOST, port or 0))
    except (OSError, OverflowError):
        raise InputError(
            f"port {port} cannot be used", remedy=f"name another with {option('port')}"
        ) from None

"""The Hub's names, and its failures in plain words."""

from collections.abc import Iterator
from contextlib import contextmanager

from huggingface_hub.errors import HfHubHTTPError, HFValidationError, HTTPError, OfflineModeIsEnabled
from huggingface_hub.utils import validate_repo_id

from ..model.errors import InputError

HUB_ERRORS = (OSError, HTTPError)


def is_repo_id(name: str) -> bool:
    try:
        validate_repo_id(name)
    except HFValidationError:
        return False
    return "/" in name


def check_repo_id(name: str) -> None:
    if not is_repo_id(name):
        raise InputError(f"{name!r} is not a Hub repository id, which has the form OWNER/NAME")


@contextmanager
def explained(repo_id: str) -> Iterator[None]:
    """Turn a failed request about `repo_id` into an error that says what to do."""
    try:
        yield
    except OfflineModeIsEnabled:
        raise InputError("HF_HUB_OFFLINE is set, so the Hub cannot be reached; unset it") from None
    except HfHubHTTPError as error:
        status = error.response.status_code
        causes = {
            401: "the Hub did not accept your token; run `hf auth login`, or set HF_TOKEN",
            403: f"your token has no permission for {repo_id}; it needs write access under that owner",
            412: f"{repo_id} changed during the upload, so nothing was committed; run the command again",
        }
        other = f"the Hub answered {status} for {repo_id} ({error.server_message or 'no reason given'})"
        raise InputError(causes.get(status, f"{other}. It is safe to run the command again")) from None
    except (HTTPError, ConnectionError, TimeoutError) as error:
        raise InputError(
            f"the connection to the Hub failed ({error}). An upload arrives whole or not at all, "
            "so it is safe to run the command again"
        ) from None
    except InputError:
        raise
    except (RuntimeError, ValueError) as error:  # how the client reports a large file that did not arrive
        reason = " ".join(f"{error} {error.__cause__ or ''}".split())
        raise InputError(
            f"the upload to {repo_id} failed, and nothing was committed ({reason})",
            remedy="it is safe to run the command again",
        ) from None

"""For a launcher: runs each argument as a `qde` command. The second process dies at the step KILL_AT."""

import os
import shlex
import signal
import sys

from modeling_qde.cli import main
from modeling_qde.training import trainer


def kill(self, args, state, *_, **__):
    if os.environ["RANK"] == "1" and str(state.global_step) == os.environ.get("KILL_AT"):
        os.kill(os.getpid(), signal.SIGKILL)


trainer.CHECKPOINT_STEPS = 5
trainer.Checkpoints.on_step_begin = kill
sys.exit(max(main(shlex.split(command)) for command in sys.argv[1:]))

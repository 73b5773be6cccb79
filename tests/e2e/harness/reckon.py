"""The reckon binary, run as a user would run it, in a home of its own."""

import json
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from harness import BUILD, PATIENCE, SANITIZER_OPTIONS, Json, eventually
from harness.control_plane import ControlPlane
from harness.rights import SIGNERS, Account

Argument = str | Path


class Reckon:
    """Calling it runs one command. No command can see the user's kubeconfig, key or proxy."""

    def __init__(self, folder: Path, program: Path = BUILD / "reckon") -> None:
        self.program = program
        self.folder = folder
        self.data_dir = folder / "data"
        self.key_file = folder / "config/reckon/key"
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "XDG_CONFIG_HOME": str(folder / "config")}
        self.environment |= SANITIZER_OPTIONS
        self.operators: list[Operator] = []
        folder.mkdir(parents=True, exist_ok=True)

    def __call__(
        self, *arguments: Argument, exit_code: int | None = 0, env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        """Fails on another exit code, unless `exit_code` is None."""
        done = subprocess.run(
            [self.program, *arguments],
            env={**self.environment, **(env or {})},
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=5 * PATIENCE,
        )
        assert exit_code in (None, done.returncode), f"exit {done.returncode}: {done.stdout[-2000:]}{done.stderr}"
        return done

    def json(self, *arguments: Argument, **options: Any) -> Any:
        return json.loads(self(*arguments, "-o", "json", **options).stdout)

    def records(self, *arguments: Argument, source: Path | None = None) -> list[Json]:
        """The decoded log."""
        lines = self("log", source or self.data_dir, *arguments, "-o", "json").stdout
        return [json.loads(line) for line in lines.split("\n") if line]

    def check_replay(self, source: Path | None = None, **options: Any) -> Json:
        """Fails unless there were decisions, and every one is reproduced. Returns the counts."""
        counts: Json = self.json("replay", source or self.data_dir, **options)
        assert counts["decisions"] > 0 and counts["diverged"] == 0 and counts["unverifiable"] == 0, counts
        return counts

    def start(self, *arguments: Argument, env: Mapping[str, str] | None = None) -> "Operator":
        """Runs any command in the background."""
        output = self.folder / f"output-{len(self.operators)}.log"
        self.operators.append(Operator([self.program, *arguments], {**self.environment, **(env or {})}, output))
        return self.operators[-1]

    def run(
        self, kubeconfig: Path, *flags: Argument, data_dir: Path | None = None, env: Mapping[str, str] | None = None
    ) -> "Operator":
        """Starts the operator. Calling it again is a restart on the same log.

        In place of a control plane's user `reckon`, it gets just the rights that `reckon rbac` prints for its flags.
        """
        account, text = Account.for_operator(env or {}), kubeconfig.read_text() if kubeconfig.is_file() else ""
        if plane := next((plane for plane in ControlPlane.running if plane.tokens["reckon"] in text), None):
            rights = json.loads(self(*account.rbac_command([str(flag) for flag in flags])).stdout)["items"]
            token = account.token_with(plane.api, rights)
            kubeconfig = self.folder / f"{account.name}.kubeconfig"
            kubeconfig.write_text(text.replace(plane.tokens["reckon"], token))
            if signer := next((signer for url, signer in SIGNERS.items() if url in text), None):
                signer.token = token
        arguments = ("run", "--kubeconfig", kubeconfig, "--data-dir", data_dir or self.data_dir, *flags)
        operator = self.start(*arguments, env=env)
        operator.user = account.user if plane else ""
        return operator

    def kill_all(self) -> None:
        for operator in self.operators:
            operator.kill()


class Operator:
    """A command in the background."""

    def __init__(self, arguments: Sequence[Argument], environment: Mapping[str, str], output_file: Path) -> None:
        self.output_file = output_file
        self.user = ""  # In the audit log, if run() made an account for it.
        with output_file.open("wb") as output:
            self.process = subprocess.Popen(
                arguments, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )

    @property
    def output(self) -> str:
        """Standard output and standard error so far."""
        return self.output_file.read_text(errors="replace")

    def check_running(self) -> None:
        # Not an AssertionError, which eventually() would wait out.
        if self.process.poll() is not None:
            raise RuntimeError(f"reckon exited with {self.process.returncode}: {self.output[-2000:]}")

    def wait_for_output(self, text: str, count: int = 1) -> None:
        def seen() -> bool:
            if self.output.count(text) < count:
                self.check_running()
            return self.output.count(text) >= count

        eventually(seen, f"{text!r} in reckon's output")

    def stop(self) -> None:
        """SIGTERM, which must end it cleanly."""
        self.check_running()
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(PATIENCE) == 0, f"exit {self.process.returncode}: {self.output[-2000:]}"

    def kill(self) -> None:
        """kill -9."""
        self.process.kill()
        self.process.wait()

"""Puts Windhover's commands into the wheel.

They are built with Go, for GOOS and GOARCH if those are set, unless WINDHOVER_BIN names a folder that holds them already.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# scripts/release sets the variable. The default is for an install from source, and is raised before a release is tagged.
VERSION = os.environ.get("WINDHOVER_VERSION", "1.1.0").removeprefix("v")

COMMANDS = ("ingest", "driver", "projector", "agentworker")

# Without cgo a command needs no C library, so one Linux wheel serves them all. Go 1.26 needs macOS 12.
PLATFORMS = {
    "linux/amd64": "manylinux2014_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux2014_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


class Commands(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("go") is None:
            raise RuntimeError("building Windhover from source needs Go 1.26 on the PATH; install it, or install a wheel")
        system, processor = self.go("env", "GOOS", "GOARCH").split()
        if f"{system}/{processor}" not in PLATFORMS:
            raise RuntimeError(f"there is no wheel for {system}/{processor}, only for {', '.join(PLATFORMS)}")
        self.scratch = tempfile.TemporaryDirectory()
        folder = os.environ.get("WINDHOVER_BIN")
        if not folder:
            folder = self.scratch.name
            stamp = f"-X {self.go('list', '-m').strip()}/internal/cli.version=v{VERSION}"
            self.go("build", "-trimpath", f"-ldflags=-s -w {stamp}", "-o", folder + os.sep, "./cmd/...")
        names = [command + (".exe" if system == "windows" else "") for command in COMMANDS]
        build_data["shared_scripts"] = {str(Path(folder, name).resolve(strict=True)): name for name in names}
        build_data["force_include"][str(Path(self.root).parent / "LICENSE")] = "windhover/LICENSE"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + PLATFORMS[f"{system}/{processor}"]

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

    def go(self, *args: str) -> str:
        environment = os.environ | {"CGO_ENABLED": "0"}
        return subprocess.check_output(["go", *args], cwd=Path(self.root).parent, env=environment, text=True)

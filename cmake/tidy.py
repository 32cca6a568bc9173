"""tidy.py BUILD CACHE FILE...: clang-tidy on each file that has not passed in its present state.

A pass is remembered in CACHE under a digest of all that could change it: clang-tidy, its settings,
the flags, and every file that is included. Paths count from the checkout, so clones share passes.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = Path(shutil.which("clang-tidy") or "clang-tidy").resolve()
KEPT_SECONDS = 30 * 24 * 3600


def read_commands(build: Path) -> dict[Path, list[str]]:
    """A command for each source alone, so that it cannot lean on its unit or a precompiled header."""
    commands: dict[Path, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        flags = re.sub(r" -Winvalid-pch| -include \S*cmake_pch\S*| -o .*", "", entry["command"])
        sources = [Path(entry["file"])]
        if sources[0].parent.name == "Unity":
            sources = list(map(Path, re.findall(r'#include "(.*)"', sources[0].read_text())))
        for source in sources:
            commands.setdefault(source.resolve(), [*shlex.split(flags), "-c", str(source.resolve())])
    return commands


def read_includes(database: Path) -> dict[Path, list[Path]]:
    scanner = TIDY.with_name("clang-scan-deps")
    rules = subprocess.run(
        [scanner, f"--compilation-database={database}"], stdout=subprocess.PIPE, text=True, check=True
    ).stdout
    lists = [shlex.split(rule)[1:] for rule in rules.replace("\\\n", " ").splitlines()]
    return {Path(paths[0]): list(map(Path, paths)) for paths in lists}


@functools.cache
def state_of(path: Path) -> str:
    content = path.read_bytes().replace(bytes(ROOT), b"")
    return f"{path.resolve()} {hashlib.sha256(content).hexdigest()}"


def digest_of(source: Path, command: list[str], includes: list[Path]) -> str:
    settings = [path for folder in source.parents if (path := folder / ".clang-tidy").exists()]
    states = sorted({state_of(path) for path in [TIDY, Path(__file__), *settings, *includes]})
    return hashlib.sha256("\n".join(command + states).replace(str(ROOT), "").encode()).hexdigest()


def main(build: Path, cache: Path, sources: list[Path]) -> int:
    commands = read_commands(build)
    for source in sources:
        if source not in commands:
            print(f"lint: clang-tidy leaves out {source.relative_to(ROOT)}, as the build does")
    sources = [source for source in sources if source in commands]
    database = build / "single_files" / "compile_commands.json"
    database.parent.mkdir(exist_ok=True)
    entries = [{"directory": str(build), "file": str(s), "arguments": commands[s]} for s in sources]
    database.write_text(json.dumps(entries))
    includes = read_includes(database)
    marks = {s: cache / digest_of(s, commands[s], includes[s]) for s in sources}
    cache.mkdir(parents=True, exist_ok=True)
    print(f"lint: clang-tidy has passed {sum(map(Path.exists, marks.values()))} of {len(marks)} "
          "files before", flush=True)

    def passes(source: Path) -> bool:
        if not marks[source].exists():
            outcome = subprocess.run(
                [TIDY, "-p", database.parent, "--quiet", source], capture_output=True, text=True
            )
            if outcome.returncode != 0:
                print(outcome.stdout, outcome.stderr, sep="", flush=True)
                return False
        marks[source].touch()
        return True

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, sources))
    for mark in cache.iterdir():
        if mark.stat().st_mtime < time.time() - KEPT_SECONDS:
            mark.unlink(missing_ok=True)
    return 0 if all(results) else 1


if __name__ == "__main__":
    build_folder, cache_folder, *files = (Path(word).resolve() for word in sys.argv[1:])
    sys.exit(main(build_folder, cache_folder, files))

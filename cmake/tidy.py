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
ANY_WARNING = "-Wno-unknown-warning-option"  # the flags may be GCC's
NEEDS_OPTIONAL_HEADERS = r"/(cuda|nvtx)/|/nvtx_ranges\.c$|/tracy_zone\.cpp$"


def read_commands(build: Path) -> dict[Path, list[list[str]]]:
    """Commands for each source alone, so that it cannot lean on its unit or a precompiled header."""
    commands: dict[Path, list[list[str]]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags = words[: words.index("-o")]
        if "-Winvalid-pch" in flags:
            start = flags.index("-Winvalid-pch")
            del flags[start : start + 3]  # and "-include HEADER"
        sources = [Path(entry["file"])]
        if sources[0].parent.name == "Unity":
            sources = list(map(Path, re.findall(r'#include "(.*)"', sources[0].read_text())))
        for source in (path.resolve() for path in sources):
            commands.setdefault(source, []).append([*flags, ANY_WARNING, "-c", str(source)])
    return commands


def read_includes(database: Path) -> dict[Path, set[Path]]:
    command = [TIDY.with_name("clang-scan-deps"), f"--compilation-database={database}"]
    rules = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True)
    includes: dict[Path, set[Path]] = {}
    for rule in rules.stdout.replace("\\\n", " ").splitlines():
        paths = [Path(word.replace("\\ ", " ")) for word in re.split(r"(?<!\\) +", rule.strip())[1:]]
        includes.setdefault(paths[0], set()).update(paths)
    return includes


@functools.cache
def state_of(path: Path, _changed_ns: int) -> str:
    content = path.read_bytes().replace(bytes(ROOT), b"")
    return f"{path.resolve()} {hashlib.sha256(content).hexdigest()}"


def digest_of(source: Path, commands: list[list[str]], includes: set[Path]) -> str:
    settings = [path for folder in source.parents if (path := folder / ".clang-tidy").exists()]
    tools = [TIDY, *TIDY.parent.parent.glob("lib/libclang-cpp.so.*"), Path(__file__)]
    states = {state_of(path, path.stat().st_ctime_ns) for path in [*tools, *settings, *includes]}
    text = json.dumps([commands, sorted(each.replace(str(ROOT), "") for each in states)])
    return hashlib.sha256(text.replace(str(ROOT), "").encode()).hexdigest()


def main(build: Path, cache: Path, sources: list[Path]) -> int:
    commands = read_commands(build)
    for name in (os.path.relpath(source, ROOT) for source in sources if source not in commands):
        if not re.search(NEEDS_OPTIONAL_HEADERS, name):
            sys.exit(f"lint: the build does not compile {name}")
        print(f"lint: clang-tidy leaves out {name}, as the build found no headers for it")
    sources = [source for source in sources if source in commands]
    database = build / "single_files" / "compile_commands.json"
    database.parent.mkdir(exist_ok=True)
    database.write_text(json.dumps([
        {"directory": str(build), "file": str(source), "arguments": command}
        for source in sources for command in commands[source]
    ]))
    includes = read_includes(database)
    cache.mkdir(parents=True, exist_ok=True)

    def mark_of(source: Path) -> Path:
        return cache / digest_of(source, commands[source], includes[source])

    marks = {source: mark_of(source) for source in sources}
    known = sum(mark.exists() for mark in marks.values())
    print(f"lint: clang-tidy has passed {known} of {len(marks)} files before", flush=True)

    def passes(source: Path) -> bool:
        if not marks[source].exists():
            outcome = subprocess.run(
                [TIDY, "-p", database.parent, "--quiet", source], capture_output=True, text=True
            )
            if outcome.returncode != 0:
                print(outcome.stdout, outcome.stderr, sep="", flush=True)
                return False
            if mark_of(source) != marks[source]:  # it was edited meanwhile
                return True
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

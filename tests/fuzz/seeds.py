#!/usr/bin/env python3
"""seeds.py BUILD TARGET FOLDER: fills FOLDER with valid inputs, from our own files and runs."""
import gzip
import io
import json
import os
import struct
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv[1]).resolve()
FIXTURES = BUILD / "tests/fixtures"
PAGE = 4096
FOLDED, UNUSED, RETIRED = 4, 5, 4  # see ring_format.hpp
SEPARATOR = b"<<>>"  # see try_capture

SAMPLE = ["--api", "posix", "--adapter", FIXTURES / "libshim_sample.so"]
GAUDI = ["-t", "profile_api_with_nics", "--", FIXTURES / "gaudi_ranks", "2", "1"]
STACKS = SAMPLE + ["--set", "HostProfiler.call_sites=4", "--", FIXTURES / "calls", "nest", "3"]
RUNS = [
    STACKS,
    SAMPLE + ["--", FIXTURES / "calls", "jump", "20"],
    SAMPLE + ["--", FIXTURES / "calls", "cancel", "2"],
    SAMPLE + ["-t", "profile_api", "--", FIXTURES / "sources", "annotate"],
    SAMPLE + ["-t", "totals", "--", FIXTURES / "calls", "add", "9"],
    ["--", "sh", "-c", "cat /dev/null; sh -c 'kill $$'; exec env cat /dev/null"],
    SAMPLE + ["--during", "sample_add:2-3,6-7", "--", FIXTURES / "calls", "add", "9"],
    GAUDI,
    ["-t", "hotspots", "--", FIXTURES / "burner", "split", "30"],
    ["-t", "leaks", "--", FIXTURES / "leaks/leaky", "planted", "140000"],
    SAMPLE + ["--keep-last", "1M", "--", FIXTURES / "flight", "files", "6000"],
    SAMPLE + ["--keep-last", "1M", "--", FIXTURES / "flight", "stumble", "100000"],
]


def ctl(*words):
    variables = dict(os.environ, HOME=os.getcwd())
    command = [BUILD / "bin/shim_ctl", *words]
    done = subprocess.run(command, env=variables, capture_output=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command} failed: {done.stderr.decode()}")


def record(flags):
    folder = Path(tempfile.mkdtemp(dir="."))
    ctl("run", "-o", folder, *flags)
    return next(folder.glob("*/run.json")).parent


def export(run, kind, *flags):
    ctl("export", run, "--format", kind, "-o", "copy", *flags)
    return Path("copy").read_bytes()


def files(*globs):
    return [path.read_bytes() for glob in globs for path in sorted(SOURCE.glob(glob))]


def pieces(whole):
    """A capture's header and chunks, each chunk shrunk to the pages that it uses."""
    yield whole[:PAGE].rstrip(b"\0")
    offset = PAGE
    while whole[offset : offset + 4] == b"CHNK":
        size, kind, flags = struct.unpack_from("<IH6xI", whole, offset + 4)
        used = whole[offset : offset + min(size, 4 * PAGE)].rstrip(b"\0")
        # Of a ring, the totals and each stream's last chunk.
        if kind != UNUSED and (kind == FOLDED or not flags & RETIRED):
            yield used[:4] + struct.pack("<I", len(used) + -len(used) % PAGE) + used[8:]
        offset += size


def packed(run):
    parts = [part for path in sorted(run.glob("*.capture")) for part in pieces(path.read_bytes())]
    parts += [path.read_bytes() for path in run.glob("symbols.json")]
    parts += [b"JOURNAL" + path.read_bytes() for path in run.glob("*.journal")]
    manifest = {"format": 2, "warnings": ["w"], "undated": True}
    manifest["launched"] = json.loads((run / "run.json").read_bytes()).get("launched")
    return SEPARATOR.join(parts + [json.dumps(manifest).encode()])


def copied(source, *flags):
    """The capture of copied events that a selection or an import becomes."""
    folder = Path(tempfile.mkdtemp(dir="."))
    zipfile.ZipFile(io.BytesIO(export(source, "hltv", *flags))).extractall(folder)
    return packed(folder)


def every_phase():
    def event(phase, time, **more):
        return {"ph": phase, "name": "a", "cat": "c", "pid": 1, "tid": 2, "ts": time, **more}

    return [
        event("X", 0, dur=50, args={"n": -3, "t": "x", "l": [1, {}]}, bind_id=7, flow_out=True),
        event("X", "4.5e1", dur="9.25", bind_id=7, flow_in=True),
        event("M", 0, name="thread_name", args={"name": "main"}),
        event("M", 0, name="process_name", args={"name": "app"}),
        event("C", 3, id="0x1", args={"value": 1.5, "other": 2}),
        event("X", 0, dur=5, name="Total Parse", tid="io"),
        event("f", 6, id2={"local": 1}, bp="e"),
        *(event(phase, time, id=1, scope="s") for time, phase in enumerate("BsbniStTpRfFeEB")),
    ]


def kineto():
    def event(category, name, time, pid=40, tid=41, **args):
        args = {"correlation": time % 10, **args}
        return dict(ph="X", cat=category, name=name, pid=pid, tid=tid, ts=time, dur=5, args=args)

    return {
        "traceEvents": [
            event("cpu_op", "ProfilerStep#1", 0),
            event("cuda_runtime", "cudaLaunchKernel", 1),
            event("cuda_driver", "cuMemcpy", 12),
            event("kernel", "ncclAllReduce", 21, 0, 7, stream=7, device=0, grid=[1, 1, 1]),
            event("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", 32, 0, 7, stream=7, bytes=64),
            event("gpu_user_annotation", "step", 20, 0, 7),
            event("cuda_sync", "Stream Sync", 43, 0, 7, stream=7),
        ],
        "baseTimeNanoseconds": 1711964646000000123,
        "distributedInfo": {"rank": 2, "world_size": 4},
        "deviceProperties": [{"id": 0, "name": "A100"}],
    }


def capture():
    runs = [record(flags) for flags in RUNS]
    runs.append(SOURCE / "tests/released/1/runs/ranks")
    if (FIXTURES / "runtimes/teams").exists():
        runs.append(record(["-t", "openmp", "--", FIXTURES / "runtimes/teams", "critical"]))
    Path("phases.json").write_text(json.dumps(every_phase()))
    selections = [copied(run, "--name", "*") for run in (runs[0], runs[4])]
    return [packed(run) for run in runs] + selections + [copied("phases.json")]


def chrome():
    made = [json.dumps(trace).encode() for trace in (every_phase(), kineto())]
    device = export(record(GAUDI), "json", "--name", "*educe*,synLaunch")
    return made + [gzip.compress(made[0]), export(record(STACKS), "json"), device]


def config():
    return files("templates/*.json")


def csv():
    whole = export(record(GAUDI), "gaudi-csv")
    lines = whole.splitlines(keepends=True)
    short = b"".join(lines[:9] + lines[-24:])
    return [whole, short, b"\xef\xbb\xbf" + short.replace(b"\n", b"\r\n"), gzip.compress(short)]


def dwarf():
    return [(FIXTURES / f"headerless/lib{name}.so").read_bytes() for name in ("typed", "symbols")]


def elf():
    names = ("linked", "awkward", "single_instance", "shim_tool")
    paths = [FIXTURES / f"lib{name}.so" for name in names]
    for path in paths:
        subprocess.run(["objcopy", "--strip-all", path, path.name], check=True)
    return [Path(path.name).read_bytes() for path in paths]


def hltv():
    run = record(STACKS)
    whole = export(run, "hltv")
    return [whole, whole[:-40], export(run, "hltv", "--name", "sample_sleep")]


def perf_map():
    node = b"7f00 40 JS:*heavy /a b/hot.js:1:15\n7f20 8 Builtin:Add\n7e00 400 Script:~ node:fs:1:1\n"
    return [node, b"0x00007f10 0x00000020 long Hot.heavy(int)\n", b"7f00 b py::f:/x.py\n7f"]


def ranges():
    return [b"1-3,4,10-12", b"5-", b" 2 - 7 ,0-1,18446744073709551615", b"0x8000000"]


def rules():
    selective = {"metric": r"functions[api=posix][!name=w\*].calls", "min": 1, "max_decrease": "5%"}
    allow = {"lost_events": 1, "warnings": ["*"]}
    made = {"baseline": "baseline.json", "allow": allow, "rules": [selective]}
    return files("examples/checks/*.json") + [json.dumps(made).encode()]


def scheme():
    fixtures = (f"tests/fixtures/{name}.json" for name in ("linked", "awkward", "router"))
    return files("schemes/*.json", *fixtures)


def unwind():
    sections = ("-j", ".eh_frame_hdr", "-j", ".eh_frame")
    names = ("liblinked.so", "calls", "stacks")
    for name in names:
        subprocess.run(["objcopy", "-O", "binary", *sections, FIXTURES / name, name], check=True)
    return [Path(name).read_bytes() for name in names]


def main():
    makers = (capture, chrome, config, csv, dwarf, elf, hltv, perf_map, ranges, rules, scheme, unwind)
    make = {each.__name__: each for each in makers}
    folder = Path(sys.argv[3]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for number, seed in enumerate(make[sys.argv[2]]()):
            (folder / f"seed-{number}").write_bytes(seed)


main()

"""bundle.py TREE TOOLCHAIN SOURCE: makes an installed tree of the portable build stand by itself.

It copies in the libraries and their licences, and fails if anything then needs more than glibc 2.28.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

GLIBC = {"ld-linux-x86-64.so.2", "libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "librt.so.1"}
# glibc itself loads this one, and exceptions need a process to have only one.
LIBGCC = "libgcc_s.so.1"
NEWEST_VERSIONS = {"GLIBC": (2, 28), "GCC": (7, 0, 0)}

BUNDLED = "lib/shim/bundled"
# Only the generator sees this one, with its libstdc++. libclang looks for its headers in ../lib/clang.
CLANG = "lib/shim/clang/lib"
GENERATOR = "libexec/shim/shim_generate"
LATE_LIBRARIES = "libexec/shim/libshim_late_libraries.so"
# All else is loaded into programs, or loads their drivers, and so must bring nothing along.
USERS_OF_BUNDLE = re.compile(
    r"bin/.*|libexec/shim/(?!shim_replay).*|lib/libshim_test_host.so|lib/shim/plugins/libtrace_analyzer.so"
)

# What is compiled or linked in, besides the bundled libraries of conda-forge.
CONDA_PARTS = {"clang-19", "libstdcxx-devel_linux-64"}
DEBIAN_PARTS = """libamdhip64-dev libboost1.74-dev libcli11-dev libcpp-httplib-dev libcsv-dev libfmt-dev
    libiberty-dev libomp-14-dev libotf2-trace-dev libprotozero-dev libsimdjson-dev libutfcpp-dev libvalijson-dev
    libxlsxwriter-dev libze-dev opencl-c-headers rapidjson-dev""".split()


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def elf_files(tree: Path) -> list[Path]:
    def is_elf(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(4) == b"\x7fELF"

    return [path for path in sorted(tree.rglob("*")) if path.is_file() and not path.is_symlink() and is_elf(path)]


def entries(file: Path, tag: str) -> list[str]:
    return re.findall(rf"^ +{tag} +(\S+)$", output_of("objdump", "-p", file), re.MULTILINE)


def run_path(file: Path) -> list[str]:
    return [folder for entry in entries(file, "R(?:UN)?PATH") for folder in entry.split(":")]


def copy_libraries(tree: Path, toolchain: Path) -> set[Path]:
    """Returns the files that it has copied from."""
    originals: set[Path] = set()
    waiting = elf_files(tree)
    known = GLIBC | {LIBGCC} | {file.name for file in waiting}
    while waiting:
        for name in set(entries(waiting.pop(), "NEEDED")) - known:
            known.add(name)
            for original in (toolchain / part / "lib" / name for part in ("own", "conda")):
                if original.exists():
                    copy = tree / (CLANG if re.match(r"libclang|libLLVM|libstdc\+\+", name) else BUNDLED) / name
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    subprocess.run(["strip", "--strip-debug", "-o", copy, original], check=True)
                    originals.add(original.resolve())
                    waiting.append(copy)
                    break
    for headers in toolchain.glob("conda/lib/clang/*/include"):
        shutil.copytree(headers, tree / CLANG / "clang" / headers.parent.name / "include", dirs_exist_ok=True)
    return originals


def use_systems_terminals(tree: Path) -> None:
    """conda-forge's ncurses looks for the terminal xterm in 78/xterm, and distributions have it in x/xterm."""
    for file in (tree / BUNDLED).glob("libtinfo*"):
        file.write_bytes(file.read_bytes().replace(b"%s/./%02x/%s\0", b"%s/././%c/%s\0"))


def set_run_paths(tree: Path, toolchain: Path) -> None:
    for file in elf_files(tree):
        name = str(file.relative_to(tree))
        before = run_path(file)
        # What stays is relative already, or is CUDA's usual place.
        folders = [folder for folder in before if folder.startswith(("$ORIGIN", "/usr/local/cuda"))]
        is_user = USERS_OF_BUNDLE.fullmatch(name) is not None or (name.startswith(BUNDLED) and not folders)
        for place in [BUNDLED] * is_user + [CLANG] * (name == GENERATOR):
            folders.append("$ORIGIN/" + os.path.relpath(tree / place, file.parent))
        if folders != before:
            # An RPATH comes before LD_LIBRARY_PATH, where a cluster's modules put other versions.
            change = ["--force-rpath"] * is_user + ["--set-rpath", ":".join(folders)]
            subprocess.run([toolchain / "conda/bin/patchelf", *(change if folders else ["--remove-rpath"]), file],
                           check=True)


def copy_licences(folder: Path, toolchain: Path, source: Path, originals: set[Path]) -> None:
    index = []
    for record in sorted(toolchain.glob("conda/conda-meta/*.json")):
        package = json.loads(record.read_text())
        name = package["name"]
        if name in CONDA_PARTS or originals & {toolchain / "conda" / file for file in package["files"]}:
            if re.fullmatch(r"A?GPL-\S+", package["license"]):
                sys.exit(f"The tree must not hold {name}, whose licence is {package['license']}")
            texts = Path(package["extracted_package_dir"], "info/licenses")
            if name.startswith("libstdcxx"):
                texts = toolchain / "conda/share/licenses/libstdc++"
            if package["license"] != "blessing":  # SQLite is in the public domain
                shutil.copytree(texts, folder / name, dirs_exist_ok=True)
            index.append(f"{name} {package['version']}, from conda-forge: {package['license']}")
    for name in DEBIAN_PARTS:
        (folder / name).mkdir(exist_ok=True)
        shutil.copy(f"/usr/share/doc/{name}/copyright", folder / name)
        index.append(f"{name} {output_of('dpkg-query', '-W', '-f', '${Version}', name)}, from Debian")
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses", dirs_exist_ok=True)
    (folder / "preact").mkdir(exist_ok=True)
    shutil.copy(source / "shim_ctl/web/node_modules/preact/LICENSE", folder / "preact")
    index.append("preact, from npm: MIT")
    heading = "Shim holds all or parts of these. Each folder has the licence, and common-licenses those that it names."
    (folder / "README").write_text("\n".join([heading, "Their sources are where the packages came from.", "", *index, ""]))


def faults_of(file: Path, tree: Path) -> list[str]:
    name = str(file.relative_to(tree))
    faults = [f"looks in {folder}" for folder in run_path(file) if not folder.startswith(("$ORIGIN", "/usr/local/cuda"))]
    folders = [Path(folder.replace("$ORIGIN", str(file.parent))) for folder in run_path(file) if "$" in folder]
    if name.startswith(CLANG):
        folders.append(tree / BUNDLED)  # by the generator's RPATH
    for library in set(entries(file, "NEEDED")) - GLIBC - {LIBGCC}:
        if not any((folder / library).exists() for folder in folders):
            faults.append(f"needs {library}")
    references = output_of("objdump", "-p", file).partition("Version References:")[2]
    for family, version in re.findall(r" (GLIBC|GCC)_(\S+)$", references, re.MULTILINE):
        if not version[0].isdigit() or tuple(map(int, version.split("."))) > NEWEST_VERSIONS[family]:
            faults.append(f"needs {family}_{version}")
    return [f"{name} {fault}" for fault in faults]


def main() -> None:
    tree, toolchain, source = (Path(argument).resolve() for argument in sys.argv[1:])
    originals = copy_libraries(tree, toolchain)
    use_systems_terminals(tree)
    (tree / LATE_LIBRARIES).unlink()
    # <shim/api/opencl.h> needs headers as new as those that it was made from.
    shutil.copytree("/usr/include/CL", tree / "include/CL", ignore=shutil.ignore_patterns("*.hpp"), dirs_exist_ok=True)
    set_run_paths(tree, toolchain)
    copy_licences(tree / "share/doc/shim-framework/licenses", toolchain, source, originals)
    if faults := [fault for file in elf_files(tree) for fault in faults_of(file, tree)]:
        sys.exit("\n".join(["The tree is not portable:", *faults]))


if __name__ == "__main__":
    main()

"""reference.py commands|settings SHIM_CTL: prints docs/commands.md or docs/settings.md.

They are what `--help` and `scheme` print, so the manual cannot differ from the product.
"""

import re
import subprocess
import sys
from collections.abc import Iterator


def output_of(*words: str) -> str:
    return subprocess.run([sys.argv[2], *words], stdout=subprocess.PIPE, text=True, check=True).stdout


def section(title: str, text: str) -> str:
    lines = [line.rstrip() for line in re.sub(r"\n{3,}", "\n\n", text).strip().splitlines()]
    return "\n".join([f"## {title}", "", "```text", *lines, "```", ""])


def commands(*words: str) -> Iterator[str]:
    text = output_of(*words, "--help")
    yield section(" ".join(["shim_ctl", *words]), re.sub(r"(?m)^  -h,--help .*\n", "", text))
    listed = text.partition("\nSubcommands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"(?m)^  ([a-z-]+)", listed):
        yield from commands(*words, name)


def settings() -> Iterator[str]:
    for name in ["GeneralSettings", *re.findall(r"(?m)^[A-Z][A-Za-z]*", output_of("plugins"))]:
        yield section(name, output_of("scheme", name))


OPENINGS = {
    "commands": "Every command of `shim_ctl` with its options, as `--help` prints them.",
    "settings": "Every setting of Shim and its plugins, as `shim_ctl scheme` prints them.",
}

if __name__ == "__main__":
    page = sys.argv[1]
    print(f"# {page.title()}\n\n{OPENINGS[page]}\n`./dev docs` generates this page.\n")
    print(*(commands() if page == "commands" else settings()), sep="\n", end="")

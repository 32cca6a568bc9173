"""transcripts.py [--write] PAGE: runs a page's commands in the working directory, and prints all.

A `console` block has commands after "$ ", each with excerpts of its output, parted by "..." lines.
The output must have a line that begins like each excerpt, whatever the figures. A command may fail
only before `echo $?`. A block such as "```json rules.json" is saved under that name.
With --write, each excerpt in the page is replaced by as many lines of the real output.
"""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

BLOCK = re.compile(r"^```(\w+)(?: (\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
MARK = "\x1e"
GAP = "..."
SHOWN_FOLDER = "/tmp/work"
# MPI may use only this host's memory and loopback interface, and has two slots on any machine.
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_plm_rsh_agent": "false",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
}


@dataclass
class Step:
    command: str
    shown: list[str] = field(default_factory=list)
    real: list[str] = field(default_factory=list)
    status: int = 0


def steps_of(block: re.Match[str]) -> list[Step]:
    language, name, text = block.groups()
    if name:
        return [Step(f"printf %s {shlex.quote(text)} > {name}")]
    steps: list[Step] = []
    for line in text.splitlines() if language == "console" else []:
        if line.startswith("$ "):
            steps.append(Step(line[2:]))
        elif steps[-1].command.endswith("\\"):
            steps[-1].command += "\n" + line
        else:
            steps[-1].shown.append(line)
    return steps


def run(steps: list[Step]) -> None:
    """In one shell, which ends what a page has left running."""
    script = "trap 'kill $(jobs -p) 2>/dev/null' EXIT\n" + "".join(
        f"{step.command}\nstatus=$?; printf '{MARK}%s{MARK}' $status; (exit $status)\n"
        for step in steps
    )
    pieces = subprocess.run(
        ["bash", "-c", script], env=os.environ | ENVIRONMENT, text=True, errors="replace",
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False,
    ).stdout.replace(os.getcwd(), SHOWN_FOLDER).split(MARK)
    if len(pieces) != 2 * len(steps) + 1:
        sys.exit(f"the shell ended at '{steps[len(pieces) // 2].command}'")
    for step, output, status in zip(steps, pieces[::2], pieces[1::2]):
        step.real, step.status = output.strip("\n").splitlines(), int(status)


def opening_of(line: str) -> list[str]:
    """A line of one word, such as a status, must be the same."""
    words = re.sub(r"0x\w+|\d[\d,.]*( ([num]?s|[KMG]?i?B)\b)?", "N", line).split()
    return words[:3] if len(words) > 1 else [line]


def excerpts_of(step: Step) -> list[str]:
    """Its real output, cut as the page has it."""
    lines: list[str] = []
    place = 0
    for index, line in enumerate(step.shown):
        if line != GAP and (index == 0 or step.shown[index - 1] == GAP):
            openings = [opening_of(each) for each in step.real]
            if opening_of(line) not in openings:
                sys.exit(f"'{step.command}' did not print a line like '{line}'")
            place = openings.index(opening_of(line))
        lines += [GAP] if line == GAP else step.real[place : place + 1]
        place += 1
    return lines


def main(page: Path, is_writing: bool) -> None:
    text = page.read_text(encoding="utf-8")
    blocks = {block.start(): steps_of(block) for block in BLOCK.finditer(text)}
    steps = [step for block in blocks.values() for step in block]
    if not steps:
        sys.exit(f"{page} has no commands")
    run(steps)
    for step, following in zip(steps, [*steps[1:], Step("")]):
        print(f"$ {step.command}", *step.real, sep="\n")
        if step.status != 0 and following.command != "echo $?":
            sys.exit(f"'{step.command}' exited with {step.status}")
        step.shown = excerpts_of(step)

    def refreshed(block: re.Match[str]) -> str:
        shown = [line for step in blocks[block.start()] for line in (f"$ {step.command}", *step.shown)]
        return "\n".join(["```console", *shown, "```"]) if block[1] == "console" else block[0]

    if is_writing:
        page.write_text(BLOCK.sub(refreshed, text), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[-1]), sys.argv[1] == "--write")

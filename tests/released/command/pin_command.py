"""Writes options.tsv and keys.json, from the help and the output of the command as it is built."""

import json
import re
from collections.abc import Iterator

from observe import EXACTA, HERE, RUNS, json_keys, run

# Values to try where the help lists none, by the option's name or else by its placeholder.
VALUES = {
    "--on": "cpu model rtl cuda eth:cable eth:cable@02:00:00:00:00:01",
    "--faults": "loss=0.1,dup=0.1,reorder=0.1,corrupt=0.1,reset=0.1,seed=1",
    "--delimiter": ", ; | tab \\t space",
    "--thousands": ", . ' \N{RIGHT SINGLE QUOTATION MARK} _ space",
    "--comment": "# % //",
    "--missing": "-999 none",
    "--threads": "1 1024",
    "--ensemble": "1 64",
    "--timeout": "0.001 1000000",
    "N": "0 1000",
    **dict.fromkeys("E G LENGTH RATIO REL TIME".split(), "1e-12 1"),
}
# The start of an option's or an argument's entry in the short help.
ENTRY = re.compile(r"^ {2}(?=[-<\[])|^ {6}(?=--)", re.MULTILINE)


def rows(command: list[str]) -> Iterator[list[str]]:
    """The command, an option, the values that it takes, and its default."""
    text = run(EXACTA, *command, "-h").stdout
    for entry in ENTRY.split(text)[1:]:
        entry = entry.split("\n\n")[0]
        head = re.split(r"  |\n", entry)[0]
        entry = " ".join(entry.split())
        names = re.findall(r"(?<!\S)--?[\w-]+", head)
        placeholder = re.search(r"[<\[](.+?)[>\]]", head)
        listed = re.search(r"\[possible values: (.+?)\]", entry)
        default = re.search(r"\[default: (\S+)\]", entry)
        values = ""
        if listed:
            values = listed[1].replace(",", "")
        elif placeholder:
            values = VALUES.get(head.split()[0]) or VALUES.get(placeholder[1], "x")
        for name in names or [""]:
            yield [" ".join(command), name, values, default[1] if default and names else ""]
    if commands := re.search(r"^Commands:\n(.*?)\n\n", text, re.DOTALL | re.MULTILINE):
        for name in re.findall(r"^  (\w\S*)", commands[1], re.MULTILINE):
            if name != "help":
                yield from rows([*command, name])


if __name__ == "__main__":
    table = "".join("\t".join(row).rstrip() + "\n" for row in rows([]))
    (HERE / "options.tsv").write_text(table, encoding="utf-8")
    keys = {line: json_keys(line) for line in RUNS}
    (HERE / "keys.json").write_text(json.dumps(keys, indent=1) + "\n")

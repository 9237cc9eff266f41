"""The released command lines still parse, and their JSON has the released keys."""

import json

import pytest
from observe import EXACTA, HERE, json_keys, run
from pin_command import rows

OPTIONS = [
    [*line.split("\t"), "", ""][:4]
    for line in (HERE / "options.tsv").read_text(encoding="utf-8").splitlines()
]
KEYS = json.loads((HERE / "keys.json").read_text())


def parses(*words):
    # The parser checks all that comes before --help, and then nothing is run.
    return run(EXACTA, *words, "--help").returncode == 0


@pytest.mark.parametrize("command", dict.fromkeys(row[0] for row in OPTIONS))
def test_the_released_options_are_taken(command):
    words = command.split()
    assert not parses(*words, "--no-such-option")
    defaults = {row[1]: row[3] for row in rows(words) if row[0] == command}
    for _, option, values, default in (row for row in OPTIONS if row[0] == command):
        for value in values.split() or [""]:
            assert parses(*words, *option.split(), *value.split()), f"{option} {value}"
        if option and values:
            # Above, a flag would pass too, with its value taken for a file.
            assert parses(*words, f"{option}={value}"), f"{option} takes no value"
        if default:
            assert defaults.get(option, default) == default, option


@pytest.mark.parametrize("line", KEYS)
def test_the_released_keys_keep_their_types(line):
    today = json_keys(line)
    assert {path: today.get(path) for path in KEYS[line]} == KEYS[line]

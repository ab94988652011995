import subprocess
import sys

import pytest

from connectx.cli import COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(cli, capsys, command):
    with pytest.raises(SystemExit) as stopped:
        cli(command, "--help")
    assert stopped.value.code == 0
    assert capsys.readouterr().out.startswith(f"usage: connectx {command}")


def test_an_unknown_command_gets_one_line(refusal):
    assert "unknown command 'fly'" in refusal("fly")


@pytest.mark.parametrize(
    ("arguments", "unneeded"),
    [
        (["--help"], {"numpy"}),
        (["train", "--minutes", "0"], {"keras", "numba", "matplotlib"}),
        (["solve", "4453"], {"keras", "numba", "kaggle_environments"}),
        (["solve", "44536251"], {"keras", "kaggle_environments", "loky", "rich"}),
        (["train", "tabular", "--game", "tictactoe", "--rounds", "1"], {"keras", "numba", "ray"}),
        (["grade", "shipped", "--limit", "5"], {"keras", "numba", "kaggle_environments"}),
    ],
)
def test_commands_import_only_what_they_need(project, arguments, unneeded):
    code = f"import sys, connectx.cli as cli; print(cli.main({arguments}), *sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    status, *imported = modules.stdout.splitlines()[-1].split()
    assert status == ("1" if "0" in arguments else "0"), modules.stderr
    assert unneeded.isdisjoint(imported)

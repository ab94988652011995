from pathlib import Path

from connectx import assets
from connectx.builders.machine_code import build_machine_code
from connectx.cli.flags import Parser
from connectx.system.files import check_writable


def main(arguments: list[str]) -> None:
    parser = Parser("machine-code", reports=False)
    parser.add_argument(
        "--out", type=Path, default=assets.MACHINE_CODE, help="default: the shipped code"
    )
    flags = parser.parse_args(arguments)
    check_writable(flags.out)
    built = build_machine_code()
    built.save(flags.out)
    print(f"Wrote {built.code.nbytes:,} bytes from {built.compiler} to {flags.out}.")

from pathlib import Path

from connectx import assets
from connectx.builders.guide import GuideSettings, train_guide
from connectx.cli.flags import Parser, settings_from
from connectx.system.files import check_writable


def main(arguments: list[str]) -> None:
    parser = Parser("guide", reports=False)
    parser.add_argument("--out", type=Path, default=assets.GUIDE, help="default: the shipped guide")
    parser.add_settings(GuideSettings)
    flags = parser.parse_args(arguments)
    settings = settings_from(GuideSettings, flags)
    check_writable(flags.out)
    losses = train_guide(settings, flags.out)
    print(f"Wrote {flags.out}. Loss by round: {', '.join(f'{loss:.3f}' for loss in losses)}.")

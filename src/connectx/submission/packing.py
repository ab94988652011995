"""From a model, or the user's own agent, to the bytes of a submission, checked on the way."""

import ast
import contextlib
import importlib.util
from pathlib import Path
from typing import Any

import numpy as np

from connectx import assets
from connectx.analysis.exam import built_in_exam
from connectx.errors import ConnectXError
from connectx.matches.agent_files import MAX_UPLOAD_MEGABYTES, is_agent_file, read_agent
from connectx.matches.forfeits import Forfeit
from connectx.matches.ladder_python import check_ladder_python
from connectx.models.defence import defence_folder
from connectx.models.export import check_parity, game_positions, halved
from connectx.models.hints import ModelHints, side_of
from connectx.models.loading import interpret, load_file
from connectx.models.program import Program
from connectx.models.recent import default_model
from connectx.models.recorded import recorded_model
from connectx.models.store import (
    describe_model,
    holds_table,
    locate_model,
    read_network,
    shipped_network,
)
from connectx.runtime.agent.styles import STYLES
from connectx.runtime.network.network import Network
from connectx.runtime.rules.board import LADDER
from connectx.submission.bundle import bundle
from connectx.submission.records import Packing, sha256_of
from connectx.system.files import MEGABYTE

DEFINING = (ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign, ast.ImportFrom, ast.Call)


def pack_model(name: str | Path | None, style: str, hints: ModelHints) -> tuple[bytes, Packing]:
    if style not in STYLES:
        raise ConnectXError(f"--style must be one of {', '.join(STYLES)}, not {style!r}")
    if name and not (path := Path(name).expanduser()).is_dir() and is_agent_file(path):
        return pack_agent(path, style, hints)
    source = default_model() if name is None else locate_model(name)
    network, checks = (
        (read_network(source), {}) if holds_table(source) else checked_network(source, hints)
    )
    home = defence_folder(source)
    run = source.resolve() if source.is_dir() and source != assets.WEIGHTS else None
    text = bundle(style, network, home, run.name if run else None)
    origin = {"run": run.name, "run_folder": str(run)} if run else {}
    facts = origin | checks | good_move_rates(network)
    return packed(text, describe_model(source), style, network, home, **facts)


def pack_agent(path: Path, style: str, hints: ModelHints) -> tuple[bytes, Packing]:
    """The shipped weights and defence choose the moves that the solver has to make."""
    if style != "perfect" or hints != ModelHints():
        raise ConnectXError(f"{path} is an agent, so --style and a model's flags do not apply")
    original, source = read_source(path)
    text = bundle(style, shipped_network(), assets.DEFENCE, guest=source)
    about = f"the agent {path}"
    return packed(text, about, style, shipped_network(), assets.DEFENCE, agent=sha256_of(original))


def read_source(path: Path) -> tuple[bytes, str]:
    """Its bytes, and their text as Python would read it. The code is not run."""
    try:
        data = read_agent(path)
        if path.suffix != ".py":
            raise ConnectXError(f"{path} cannot be packed; only an agent in one .py file can")
        source = importlib.util.decode_source(data)
        compile(tree := ast.parse(source), path, "exec", dont_inherit=True)
        check_ladder_python(source)
    except Forfeit as forfeit:
        raise ConnectXError(f"{path}: {forfeit.cause}") from forfeit
    except (SyntaxError, ValueError, RecursionError) as error:
        raise ConnectXError(f"{path} is not Python: {error}") from error
    if not any(isinstance(node, DEFINING) for node in ast.walk(tree)):
        raise ConnectXError(f"{path} defines no function")
    return data, source


def packed(
    text: str, about: str, style: str, network: Network, home: Path, **facts: Any
) -> tuple[bytes, Packing]:
    if len(data := text.encode()) > MAX_UPLOAD_MEGABYTES * MEGABYTE:
        raise ConnectXError(
            f"the file would be {len(data) // MEGABYTE} MB; Kaggle takes {MAX_UPLOAD_MEGABYTES}"
        )
    if style == "perfect":
        facts["defence"] = "the shipped defence" if home == assets.DEFENCE else "its own defence"
    return data, Packing(sha256_of(data), about, style, network.shape.sizes, len(data), **facts)


def checked_network(source: Path, hints: ModelHints) -> tuple[Network, dict[str, Any]]:
    """And what the record says of the checks."""
    recorded = recorded_model(source) if source.is_dir() else None
    loaded = interpret(source, recorded, hints) if recorded else load_file(source, hints)
    program, network, finding = loaded
    if finding.objection:
        raise ConnectXError(f"{finding.objection}; to pack it as given, add --insist")
    network, difference = smallest_faithful(program, network)
    return network, {
        "keras_difference": difference,
        "checked_against": program.framework,
        "input": finding.signature.layout,
        "value_for": side_of(finding.signature) if network.has_value else None,
        "measurement": finding.measurement or None,
    }


def smallest_faithful(program: Program, network: Network) -> tuple[Network, float]:
    """Half precision if it still matches the model and picks the same moves; else full."""
    positions = game_positions(network.shape)
    difference = check_parity(program, network, positions)
    compact = halved(network)
    with contextlib.suppress(ConnectXError):
        compact_difference = check_parity(program, compact, positions)
        before, after = (each.move_scores(positions).argmax(axis=1) for each in (network, compact))
        if np.array_equal(before, after):
            return compact, compact_difference
    return network, difference


def good_move_rates(network: Network) -> dict[str, float | None]:
    """Of the network alone, so that the solver in a packed file never hides a bad training run."""
    if network.shape != LADDER:
        return {}
    exam = built_in_exam()
    return {"network_good_moves": exam.good_move_rate(network), **exam.baselines}

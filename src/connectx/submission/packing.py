"""From a model to the bytes of a submission, checked against Keras on the way."""

import contextlib
import random
from pathlib import Path

import numpy as np

from connectx import assets
from connectx.analysis.exam import built_in_exam
from connectx.errors import ConnectXError
from connectx.matches.agent_files import MAX_UPLOAD_MEGABYTES
from connectx.matches.openings import random_opening
from connectx.models.backend import Model
from connectx.models.defence import defence_folder
from connectx.models.export import check_parity, halved
from connectx.models.loading import ModelHints, load_and_export
from connectx.models.recent import default_model
from connectx.models.store import describe_model, holds_table, locate_model, read_network
from connectx.runtime.agent.styles import STYLES
from connectx.runtime.network.network import Network
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER, Shape
from connectx.submission.bundle import bundle
from connectx.submission.records import Packing, sha256_of
from connectx.system.files import MEGABYTE

PARITY_POSITIONS = 128


def pack_model(name: str | Path | None, style: str, hints: ModelHints) -> tuple[bytes, Packing]:
    if style not in STYLES:
        raise ConnectXError(f"--style must be one of {', '.join(STYLES)}, not {style!r}")
    source = default_model() if name is None else locate_model(name)
    if holds_table(source):
        network, difference = read_network(source), None
    else:
        network, difference = smallest_faithful(*load_and_export(source, hints))
    home = defence_folder(source)
    run = source.resolve() if source.is_dir() and source != assets.WEIGHTS else None
    data = bundle(style, network, home, run.name if run else None).encode()
    defence = "the shipped defence" if home == assets.DEFENCE else "its own defence"
    if len(data) > MAX_UPLOAD_MEGABYTES * MEGABYTE:
        raise ConnectXError(
            f"the file would be {len(data) // MEGABYTE} MB; Kaggle takes {MAX_UPLOAD_MEGABYTES}"
        )
    return data, Packing(
        sha256=sha256_of(data),
        model=describe_model(source),
        style=style,
        board=network.shape.sizes,
        bytes=len(data),
        keras_difference=difference,
        defence=defence if style == "perfect" else None,
        run=run.name if run else None,
        run_folder=str(run) if run else None,
        **good_move_rates(network),
    )


def smallest_faithful(model: Model, network: Network) -> tuple[Network, float]:
    """Half precision if it still matches Keras and picks the same moves; else full."""
    positions = game_positions(network.shape)
    difference = check_parity(model, network, positions)
    compact = halved(network)
    with contextlib.suppress(ConnectXError):
        compact_difference = check_parity(model, compact, positions)
        moves = [each.move_scores(positions).argmax(axis=1) for each in (network, compact)]
        if np.array_equal(*moves):
            return compact, compact_difference
    return network, difference


def game_positions(shape: Shape) -> Batch:
    rng = random.Random(0)
    plies = (rng.randrange(shape.cells) for _ in range(PARITY_POSITIONS))
    return Batch.of([random_opening(shape, count, rng)[0] for count in plies])


def good_move_rates(network: Network) -> dict[str, float | None]:
    """Of the network alone, so that the solver in a packed file never hides a bad training run."""
    if network.shape != LADDER:
        return {"network_good_moves": None}
    exam = built_in_exam()
    return {"network_good_moves": exam.good_move_rate(network), **exam.baselines}

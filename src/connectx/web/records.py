"""Finished games as the page holds them. A record fits in a link, so the server keeps none."""

import functools
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

import msgspec

from connectx.analysis.episodes import Episode, board_of
from connectx.analysis.review import Reviewer
from connectx.errors import ConnectXError
from connectx.notation import positions_along
from connectx.oracle import shared_solver
from connectx.web.piecework import Findings, Piecework, compile_solver


class GameRecord(msgspec.Struct, frozen=True):
    rows: int
    columns: int
    inarow: int
    moves: tuple[int, ...]
    teams: tuple[str, str]
    forfeits: tuple[str, str]  # each seat's cause, if it has one
    opening: Annotated[int, msgspec.Meta(ge=0)]  # how many moves were random
    refused: int | None  # the column that a forfeit was for


def listing(episodes: Iterable[tuple[str, Episode | ConnectXError]]) -> dict[str, Any]:
    games, errors = [], []
    for name, found in episodes:
        if isinstance(found, Episode):
            games.append({"name": name, "points": found.points, "record": record_of(found)})
        else:
            errors.append(str(found))
    return {"games": games, "errors": errors}


def record_of(episode: Episode) -> dict[str, Any]:
    return dict(zip(("rows", "columns", "inarow"), episode.shape.sizes, strict=True)) | {
        "moves": episode.moves,
        "teams": episode.teams,
        "forfeits": [episode.forfeits.get(seat, "") for seat in (0, 1)],
        "opening": episode.given_plies,
        "refused": episode.refused_move,
    }


def episode_of(record: GameRecord) -> Episode:
    shape, moves = board_of(msgspec.structs.asdict(record)), list(record.moves)
    forfeits = {seat: cause for seat, cause in enumerate(record.forfeits) if cause}
    positions, opening = positions_along(moves, shape), min(record.opening, len(moves))
    return Episode(shape, list(record.teams), moves, positions, forfeits, opening, record.refused)


def review_of(body: Any) -> Findings:
    try:
        return review_work(msgspec.convert(body, GameRecord)).advance()
    except msgspec.ValidationError as error:
        raise ConnectXError(f"not a game's record: {error}") from error


@functools.lru_cache(maxsize=4096)
def review_work(record: GameRecord) -> Piecework:
    episode = episode_of(record)
    return Piecework(review_findings(Reviewer(episode)), episode.shape)


def review_findings(reviewer: Reviewer) -> Iterator[Findings]:
    shape = reviewer.episode.shape
    yield reviewer.findings()
    yield from (reviewer.findings() for _ in compile_solver(shape))
    yield from (reviewer.findings() for _ in reviewer.solve(shared_solver(shape)))
    yield reviewer.findings() | reviewer.conclusion()

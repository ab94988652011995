"""Who the opponent is, for a visitor who has not read the docs."""

from pathlib import Path

from connectx.matches.players import ModelPlayer, Player, RivalPlayer

KAGGLE_AGENTS = {
    "random": ("Kaggle's random agent", "It plays any column that has room."),
    "negamax": ("Kaggle's negamax agent", "It looks four moves ahead."),
}
STYLE_NOTES = {
    "perfect": "A solver checks its moves, so on 7 columns and 6 rows it never makes a mistake.",
    "search": "It looks ahead before it moves, but it can make mistakes.",
    "network": "It moves at a glance, without looking ahead, so it can make mistakes.",
}


def introduce(player: Player) -> tuple[str, str]:
    """A name, and a sentence on how it plays."""
    if isinstance(player, ModelPlayer):
        model = Path(player.name.removesuffix(f":{player.style}")).name
        name = "The built-in network" if model == "shipped" else f"Your network, {model}"
        return name, STYLE_NOTES[player.style]
    if isinstance(player, RivalPlayer):
        return f"A built-in rival, {player.name}", "It is an engine that can make mistakes."
    own = f"Your agent, {Path(player.name).name}", "It runs by Kaggle's rules and clock."
    return KAGGLE_AGENTS.get(player.name, own)

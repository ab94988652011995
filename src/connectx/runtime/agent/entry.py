"""What Kaggle calls."""

from typing import Any

from connectx.runtime.agent.harness import answer_kaggle


def agent(observation: Any, configuration: Any) -> int:
    """Kaggle calls the last callable in the file, so nothing may follow this."""
    return answer_kaggle(observation, configuration, lambda style, *turn: style.choose(*turn))

"""A model in memory goes through a file, and so through the same checks as any other.

torch is used only for a module of its own, by which time the user has imported it.
"""

import contextlib
import copy
import importlib.util
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from connectx.errors import ConnectXError, first_line, missing_extra
from connectx.models.hints import ModelHints
from connectx.models.layouts import layout_size
from connectx.models.store import MODEL_FILE

ONNX_FILE = "model.onnx"
ONNX_OPSET = 17
PLANE_COUNTS = (1, 2, 3, 4)


def is_model(model: object) -> bool:
    """A Keras model, a torch module, or a Stable-Baselines3 algorithm or policy."""
    return hasattr(model, "save_weights") or torch_module_of(model) is not None


def save_model(model: Any, folder: Path, hints: ModelHints | None = None) -> Path:
    """Write it into `folder`. The hints tell the shape of a torch module's input."""
    if (module := torch_module_of(model)) is not None:
        export_torch(module, folder / ONNX_FILE, hints or ModelHints())
        return folder / ONNX_FILE
    if not is_model(model):
        raise ConnectXError(
            "give a name, a path, a Keras model, a torch module or a Stable-Baselines3 policy,"
            f" not a {type(model).__name__}"
        )
    try:
        model.save(str(folder / MODEL_FILE))
    except Exception as error:  # it runs the user's own layers
        raise ConnectXError(f"Keras cannot save the model: {first_line(error)}") from error
    return folder / MODEL_FILE


def torch_module_of(model: object) -> Any:
    torch = sys.modules.get("torch")
    candidates = (model, getattr(model, "policy", None)) if torch else ()
    return next((one for one in candidates if torch and isinstance(one, torch.nn.Module)), None)


def export_torch(module: Any, path: Path, hints: ModelHints) -> None:
    torch = sys.modules["torch"]
    if not importlib.util.find_spec("onnx"):
        raise missing_extra("A torch module", "onnx")
    module = getattr(module, "_orig_mod", module)  # from inside `torch.compile`
    if any(weight.dtype != torch.float32 for weight in module.parameters()):
        module = copy.deepcopy(module).float()
    with evaluating(module), torch.no_grad(), warnings.catch_warnings(action="ignore"):
        if hasattr(module, "observation_space") and hasattr(module, "extract_features"):
            module, sizes = scorer_of(module), [module.observation_space.shape]
        else:
            sizes = likely_sizes(hints)
        example = first_input_taken(module, sizes)
        try:  # the newer exporter takes several seconds, and one more package
            torch.onnx.export(module, (example,), path, opset_version=ONNX_OPSET, dynamo=False)
        except Exception as error:
            raise ConnectXError(f"torch cannot export the module: {first_line(error)}") from error


@contextlib.contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """The user may go on training it afterwards."""
    modes = {part: part.training for part in module.modules()}
    module.eval()
    try:
        yield
    finally:
        for part, mode in modes.items():
            part.training = mode


def scorer_of(policy: Any) -> Any:
    """A Stable-Baselines3 policy returns its action. This returns the scores that it chose from."""
    if not policy.observation_space.shape:
        raise ConnectXError("the policy must observe the board as one array, not as a Dict")
    if hasattr(policy, "q_net"):
        return policy.q_net
    if not hasattr(policy, "action_net"):
        raise ConnectXError(f"a {type(policy).__name__} is not a policy of DQN, PPO or A2C")

    def forward(_: Any, observation: Any) -> tuple[Any, Any]:
        features = policy.extract_features(observation)
        actor, critic = features if isinstance(features, tuple) else (features, features)
        logits = policy.action_net(policy.mlp_extractor.forward_actor(actor))
        return logits, policy.value_net(policy.mlp_extractor.forward_critic(critic))

    scorer = type("Scorer", (sys.modules["torch"].nn.Module,), {"forward": forward})()
    scorer.policy = policy
    return scorer.eval()


def likely_sizes(hints: ModelHints) -> list[tuple[int, ...]]:
    """A module does not say what it takes. Flat comes first, since it suits any order of cells."""
    shape, grid = hints.shape, hints.grid
    unknown = [(planes, shape.cells) for planes in PLANE_COUNTS] + [(1, shape.cells + 1)]
    sizes: list[tuple[int, ...]] = []
    for planes, numbers in [layout_size(shape, hints.input)] if hints.input else unknown:
        sizes.append((planes * numbers,))
        if numbers == shape.cells:
            sizes += [(planes, *grid), (*grid, planes), (planes, numbers), *[grid] * (planes == 1)]
    return sizes


def first_input_taken(module: Any, sizes: list[tuple[int, ...]]) -> Any:
    """A batch of one empty board."""
    torch, failure = sys.modules["torch"], ""
    like = next(module.parameters(), torch.zeros(1))
    for size in sizes:
        try:
            outputs = module(example := like.new_zeros((1, *size)))
        except Exception as error:
            failure = failure or f"; for {(1, *size)} it raised: {first_line(error)}"
            continue
        # A `view(-1, ...)` takes too large an input for a batch of several.
        first = torch.utils._pytree.tree_leaves(outputs)[0]
        if first.ndim < 2 or len(first) == 1:
            return example
    raise ConnectXError(
        f"the module takes no board of the usual shapes{failure}. Give `input`, `rows` and"
        " `columns`, or pack the file that torch.onnx.export(module, example, 'model.onnx') writes"
    )

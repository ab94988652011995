"""Lets an agent import only what the ladder has, whatever is installed here.

`host.py` runs this in the agent's process, so it imports nothing of this project.
"""

import os
import sys
from collections.abc import Collection, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import FrameType
from typing import Any

# By import name: kaggle-environments and what it requires, and then the well-known packages of the
# notebook image that the ladder's is built on.
ON_THE_LADDER = frozenset(
    """
    kaggle_environments chex flask flax gymnasium gymnax jax jaxlib jsonschema numpy open_spiel
    pettingzoo pydantic pygame pyspiel requests shimmy tenacity termcolor transformers

    absl attr attrs catboost cffi cloudpickle cv2 Cython dateutil dill einops fastai google graphviz
    gym h5py IPython ipywidgets jinja2 joblib kaggle keras lightgbm llvmlite matplotlib ml_dtypes
    more_itertools mpl_toolkits mpmath msgpack networkx numba numexpr onnx optax optuna packaging
    pandas PIL pkg_resources plotly polars psutil pyarrow pylab pytorch_lightning pytz ray regex
    rich safetensors scipy seaborn setuptools six skimage sklearn sortedcontainers stable_baselines3
    statsmodels sympy tabulate tensorboard tensorflow tensorflow_probability tf_keras threadpoolctl
    timm toolz torch torchaudio torchvision tqdm tree typing_extensions xgboost yaml
    """.split()  # noqa: SIM905
)
NOT_ON_THE_LADDER = frozenset({"connectx", "onnxruntime"})
LADDERS_STANDARD_LIBRARY = sys.stdlib_module_names - {"annotationlib", "compression"}  # from 3.14
PIP_NAMES = {
    "cv2": "opencv-python",
    "PIL": "pillow",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "tree": "dm-tree",
    "yaml": "pyyaml",
}


class LadderFinder:
    """Takes the place of Python's own finder. The agent's own modules are found by any name."""

    invalidate_caches = staticmethod(PathFinder.invalidate_caches)
    find_distributions = staticmethod(PathFinder.find_distributions)

    def __init__(self, also_installed: Collection[str] | None) -> None:
        """With None, all that is installed here may be imported, except this project."""
        self.also_installed, self.installed = also_installed, tuple(sys.path)

    def install(self) -> None:
        sys.meta_path[sys.meta_path.index(PathFinder)] = self

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: Any = None
    ) -> ModuleSpec | None:
        if path is not None:  # part of a package that was found already
            return PathFinder.find_spec(name, path, target)
        by_agent = not self.is_library(importing_frame())
        if self.is_hidden(name, by_agent):
            path = [folder for folder in sys.path if folder not in self.installed]
        spec = PathFinder.find_spec(name, path, target)
        if by_agent and not spec and name in ON_THE_LADDER:  # the agent may catch the error
            print(f"{name} is on the ladder, but is not installed here", file=sys.stderr)
        return spec

    def is_hidden(self, name: str, by_agent: bool) -> bool:
        """A package on the ladder has its own requirements there too."""
        if self.also_installed is None:
            return name == "connectx"
        if name in self.also_installed or name in ON_THE_LADDER or name in LADDERS_STANDARD_LIBRARY:
            return False
        return by_agent or name in NOT_ON_THE_LADDER

    def is_library(self, frame: FrameType) -> bool:
        folders = tuple(os.path.join(folder, "") for folder in self.installed)
        return frame.f_code.co_filename.startswith(("<frozen ", *folders))


def importing_frame() -> FrameType:
    frame = sys._getframe(2)
    while frame.f_back and "importlib" in frame.f_globals.get("__name__", ""):
        frame = frame.f_back
    return frame

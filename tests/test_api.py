import re
from pathlib import Path

import numpy as np
import pytest
from jupyter_client.manager import run_kernel

import connectx
from connectx.models.backend import keras

MANUAL = Path(__file__).parents[1] / "docs/python.md"


@pytest.mark.long
def test_the_manuals_example_runs_in_a_notebook_kernel(project):
    (example,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    with run_kernel() as kernel:
        reply = kernel.execute_interactive(example, timeout=300)["content"]
    assert reply["status"] == "ok", reply.get("evalue")
    assert (project / "submission.report.json").exists()


def test_a_keras_model_in_memory_is_trained_graded_and_packed(project):
    model = keras.Sequential([keras.Input((42,)), keras.layers.Dense(7)])
    run = connectx.train("reinforce", model=model, input="signed", rounds=np.int64(1), steps=1)
    assert connectx.grade(run)["good_moves"] == pytest.approx(
        run.metrics[-1]["good_moves"], abs=0.01
    )
    packed = connectx.pack(model, input="signed", style="network", out=project / "a.py")
    assert packed.packing.network_good_moves == connectx.grade(model, input="signed")["good_moves"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: connectx.train("dqn", minute=1), "did you mean 'minutes'"),
        (lambda: connectx.pack(layout="raw"), "pack has no setting 'layout'"),
        (lambda: connectx.validate(games=0), "--games must be"),
        (lambda: connectx.solve(4453), 'as text, such as "4453"'),
        (lambda: connectx.solve(None), "or a board, not None"),
        (lambda: connectx.solve(np.zeros((42, 2))), "0, 1 or 2"),
        (lambda: connectx.solve(time_limit="1"), "a number of seconds"),
        (lambda: connectx.validate(None), "file must be text or a path"),
        (lambda: connectx.pack(out=3), "out must be text or a path"),
        (lambda: connectx.train(run=3), "run must be text or a path"),
        (lambda: connectx.grade(None), "agent must be text or a path"),
        (lambda: connectx.grade("nothing"), "there is no run or model file nothing"),
        (lambda: connectx.grade(lambda observation, configuration: 0), "not a function"),
    ],
)
def test_bad_input_raises_our_error(project, call, cause):
    with pytest.raises(connectx.ConnectXError, match=cause):
        call()

"""Neural nets with one hidden layer, trained by gradient descent and stopped at many epochs.

The full binary grid has 1 to 128 hidden units, momentum from 0 to 0.9, and 21 stopping points from
1 to 200 epochs.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.neural_network import MLPClassifier

from metricspace.study.encoding import Examples
from metricspace.study.learners.learner import Learner, Params, StudySize, grid, stages

_EPOCHS = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50, 64, 80, 100, 128, 160, 200)
_RATE = 0.1
_BATCH_ROWS = 100


def _train(examples: Examples, models: Sequence[Params], seed: int) -> Iterator[NDArray]:
    net = MLPClassifier(
        hidden_layer_sizes=[models[0]["hidden"]],
        activation="tanh",
        solver="sgd",
        learning_rate_init=models[0]["rate"],
        momentum=models[0]["momentum"],
        nesterovs_momentum=False,
        batch_size=min(_BATCH_ROWS, len(examples.train)),
        random_state=np.random.RandomState(seed),  # a plain seed would repeat one shuffle
    )
    classes = np.arange(examples.classes).astype(examples.labels.dtype)
    for finished in stages(models, "epochs"):
        net.partial_fit(examples.train, examples.labels, classes=classes)
        for _ in finished:
            yield examples.as_scores(net.predict_proba(examples.unseen))


def _plan(examples: Examples, size: StudySize) -> Iterator[list[Params]]:
    if size == "quick":
        shapes, epochs = grid(hidden=(1, 4, 32, 128), momentum=[0.9]), [1, 3, 8, 20, 50, 100]
    elif examples.multiclass:
        shapes, epochs = grid(hidden=(2, 4, 8, 32, 128), momentum=(0.0, 0.9)), list(_EPOCHS[::2])
    else:
        shapes = grid(hidden=(1, 2, 4, 8, 32, 128), momentum=(0.0, 0.2, 0.5, 0.9))
        epochs = list(_EPOCHS)
    for shape in shapes:
        yield grid(shape | {"rate": _RATE}, epochs=epochs)


ANN = Learner(
    "ANN",
    _plan,
    _train,
    lambda params: "{hidden} hidden momentum {momentum:g} epoch {epochs}".format(**params),
)

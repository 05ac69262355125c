"""Fits one small network to weighted examples whose answers are shares."""

import copy

import numpy as np
from sklearn.neural_network import MLPClassifier

from facegraph.clustering.auto.network import Network

NOISE = 0.05


class Learner:
    def __init__(self, features, layers, seed, noise=NOISE, decay=0.03):
        """`noise` is in standard deviations, for all features or for each."""
        self.features, self.noise, self.rng = features, np.float32(noise), np.random.default_rng(seed)
        self.model = MLPClassifier(layers, alpha=decay, batch_size=1024, learning_rate_init=4e-3, random_state=seed)
        self.mean = self.deviation = self.weights = None

    def copy(self):
        return copy.deepcopy(self)

    def learn(self, examples, epochs):
        """Goes on from what it has learnt. `examples` is a list of (features, share, weight)."""
        values, share, weight = map(np.concatenate, zip(*examples, strict=True))
        if self.mean is None:
            self.mean, self.deviation = values.mean(axis=0), values.std(axis=0) + 1e-3
        # The classifier takes no shares, so an example in between goes in as both a yes and a no.
        yes, no = share > 0.02, share < 0.98
        values = (np.vstack([values[yes], values[no]]) - self.mean) / self.deviation
        weight = np.append((weight * share)[yes], (weight * (1 - share))[no]).astype(np.float32)
        answers = np.arange(len(values)) < yes.sum()
        # Noise keeps the network from leaning on the fine detail of any one feature.
        noise = self.noise * self.rng.standard_normal((4096, values.shape[1]), np.float32)
        for epoch in range(epochs):
            noisy = values + noise[self.rng.integers(len(noise), size=len(values))]
            self.model.partial_fit(noisy, answers, classes=[False, True], sample_weight=weight / weight.mean())
            now, seen = [*self.model.coefs_, *self.model.intercepts_], max(epoch - epochs // 2 + 1, 1)
            for array in now:  # the weights of dead units decay into denormal numbers, which are very slow
                array[np.abs(array) < 1e-12] = 0
            # The mean of the later epochs' weights is steadier than the last.
            self.weights = [old + (new - old) / seen for old, new in zip(self.weights or now, now, strict=True)]
        return self

    def network(self):
        weights, biases = self.weights[: len(self.weights) // 2], self.weights[len(self.weights) // 2 :]
        biases[0] = biases[0] - (self.mean / self.deviation) @ weights[0]
        weights[0] = weights[0] / self.deviation[:, None]
        return Network(self.features, tuple(zip(weights, biases, strict=True)))

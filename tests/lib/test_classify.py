import numpy as np

import lib
from tests.lib.oracles import close


def test_assign_takes_the_largest_and_the_first_in_a_tie():
    assert lib.assign([[-3, -1, -2], [0, 0, -1], [-np.inf, -9, -8]]).tolist() == [1, 0, 2]


def test_class_probabilities_follow_bayes_rule():
    log_p = np.log([[0.1, 0.3], [0.2, 0.2]])
    close(lib.class_probabilities(log_p), [[0.25, 0.75], [0.5, 0.5]])
    close(lib.class_probabilities(log_p, [30, 10]), [[0.5, 0.5], [0.75, 0.25]])


def test_class_probabilities_survive_far_tails():
    log_p = [[-1e18, -1e18], [-np.inf, -2000]]
    close(lib.class_probabilities(log_p, [0.2, 0.8]), [[0.2, 0.8], [0, 1]])

import pytest
from scipy.special import stdtrit

from boostdrift.check.decision.student import t_quantile


@pytest.mark.parametrize("freedom", [1, 2, 2.5, 3, 4, 9, 39, 200, 10_000])
def test_the_quantile_is_scipys(freedom):
    for probability in (0.01, 0.5, 0.8, 0.95, 0.975, 0.999, 0.99999):
        expected = stdtrit(freedom, probability)
        assert t_quantile(freedom, probability) == pytest.approx(expected, rel=1e-6, abs=1e-12)

"""The statistics behind ratings and trends."""

import pytest
from scipy import stats

from jaxgene.analysis.ratings import t_quantile


@pytest.mark.parametrize("freedom", [1, 2, 4, 9, 58, 1000])
@pytest.mark.parametrize("share", [0.975, 0.985])
def test_students_t_is_scipys(freedom, share):
    assert t_quantile(freedom, share) == pytest.approx(stats.t.ppf(share, freedom), rel=1e-5)

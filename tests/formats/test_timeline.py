import numpy as np
import pytest

from motionwright.formats.timeline import timeline


@pytest.mark.parametrize("keys", [2, 9, 25, 300])
@pytest.mark.parametrize("rate", [24, 30, 60, 24 / 1.001, 30 / 1.001, 60 / 1.001])
def test_a_short_clip_tells_an_ntsc_rate_from_a_whole_one(rate, keys):
    times = (np.arange(1, keys + 1) / rate).astype(np.float32).astype(float)
    assert timeline([times], 1)[1] == round(rate, 3)


@pytest.mark.parametrize("keys", [6, 15, 31])
def test_times_rounded_to_milliseconds_keep_a_whole_rate(keys):
    assert timeline([(np.arange(keys) / 30).round(3)], 1)[1] == 30

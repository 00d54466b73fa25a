from hypothesis import assume, given, settings
from programs import UNCHECKED, compare, programs


@settings(max_examples=250)
@given(programs)
def test_the_engine_equals_the_oracle(source):
    assume(compare(source) not in UNCHECKED)

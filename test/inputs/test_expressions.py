import contextlib
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from carla_sensor_sim.inputs.expressions import ExpressionError, evaluate, literal, resolve, spelled

PARAMETERS = {"speed": 36.0, "_count": 3, "typed": "2.5", "wet": True, "dry": "false", "name": "Ego"}


def lookup(name):
    if name not in PARAMETERS:
        raise ExpressionError(f"no parameter '{name}'")
    return PARAMETERS[name]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("$name", "Ego"),
        ("plain text for $5", "plain text for $5"),
        ("${$speed/3.6}", 10.0),
        (" ${ $typed * 2 } ", 5.0),
        ("${1 + 2 * 3 - 4}", 3),
        ("${10 - 4 - 3}", 3),
        ("${7 / 2}", 3.5),
        ("${-$_count * -(1 + 1)}", 6),
        ("${2 - -1}", 3),
        ("${-7 % 3}", -1),
        ("${7.5 % -2}", 1.5),
        ("${2.5E-1 + .5 + 1.}", 1.75),
        ("${round(2.5) + 10 * round(-2.5) + round(0.49999999999999994)}", -27),
        ("${floor(-1.5) * ceil(1.2)}", -4),
        ("${pow(2, 3) + sqrt(16)}", 12.0),
        ("${sign(-3) * abs(-2) + max(1, min(5, 4))}", 2),
        ("${sin(pi / 2) + cos(0) + tan(0)}", 2.0),
        ("${asin(1) + acos(0) + atan(0)}", math.pi),
        ("${true or false and false}", True),
        ("${not $wet or not not $dry}", False),
        ("${not ($wet and $dry)}", True),
    ],
)
def test_values_and_their_types(text, value):
    result = resolve(text, lookup)
    assert (result, type(result)) == (value, type(value))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("${}", "expected a value, not the end"),
        ("${1 +}", "expected a value, not the end"),
        ("${(1}", "expected ')', not the end"),
        ("${1 2}", "expected the end, not '2'"),
        ("${2 ** 3}", "expected a value, not '*'"),
        ("${1} m", "does not end with '}'"),
        ("$speed / 2", "arithmetic goes in '${...}'"),
        ("${speed}", "a parameter is written '$speed'"),
        ("${sqr(4)}", "did you mean 'sqrt'?"),
        ("${__import__('os')}", "unknown word '__import__'"),
        ("${pow(2)}", "'pow' takes 2 arguments, not 1"),
        ("${1 % 0}", "'%' has no finite value for 1 and 0"),
        ("${sqrt(-1)}", "'sqrt' has no finite value"),
        ("${pow(9, 9999)}", "'pow' has no finite value"),
        ("${1e999}", "expected a finite number"),
        ("${$name + 1}", "expected a finite number, not 'Ego'"),
        ("${$wet + 1}", "expected a finite number, not 'true'"),
        ("${not 2}", "expected true or false, not '2'"),
        ("${" + "(" * 40 + "1" + ")" * 40 + "}", "nested deeper than the limit of 32"),
        ("${" + "1+" * 3000 + "1}", "longer than the limit of 4000"),
        ("${" + "99999999999*" * 99 + "1}", "'*' has no finite value"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_expression_is_refused_with_its_cause(text, message):
    with pytest.raises(ExpressionError) as refusal:
        resolve(text, lookup)
    assert message in str(refusal.value)


sums = st.recursive(
    st.integers(-9, 9).map(lambda number: (str(number), number)),
    lambda inner: st.tuples(inner, inner, inner).map(
        lambda t: (f"({t[0][0]} - {t[1][0]} * {t[2][0]})", t[0][1] - t[1][1] * t[2][1])
    ),
    max_leaves=12,
)


@given(sums)
def test_whole_arithmetic_is_exact(example):
    assert evaluate(example[0], lookup) == example[1]


@given(
    st.lists(st.sampled_from([*"()+-*/%,$.}0 é٣", "1e308", "not", "or", "pow(", "$wet", "$speed", "round("]))
)
def test_any_text_gives_a_finite_value_or_our_own_error(tokens):
    with contextlib.suppress(ExpressionError):
        assert math.isfinite(evaluate("".join(tokens), lookup))


@given(st.booleans() | st.integers(-(2**63), 2**63) | st.floats(allow_nan=False, allow_infinity=False))
def test_a_value_survives_being_spelled(value):
    assert (literal(spelled(value)), type(literal(spelled(value)))) == (value, type(value))

"""The engine against values from a C++ program built with the GNU library."""

import json
import struct
from pathlib import Path

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from carla_sensor_sim.sensors.noise import SensorRandom, draw_normal, draw_uniform

VECTORS = json.loads((Path(__file__).parents[1] / "data" / "noise_vectors.json").read_text())
each_seed = pytest.mark.parametrize("case", VECTORS["sets"], ids=lambda case: str(case["seed"]))


def bits(value):
    assert float(np.float32(value)) == value
    return struct.pack(">f", value).hex()


def number(text):
    return struct.unpack(">f", bytes.fromhex(text))[0]


@each_seed
@pytest.mark.parametrize(
    ("name", "draw"),
    [
        ("raw", lambda random: random.next()),
        ("uniform", lambda random: bits(random.uniform())),
        ("uniform_two_pi", lambda random: bits(random.uniform(0, 2 * np.pi))),
        ("normal", lambda random: bits(random.normal(0, 1))),
    ],
)
def test_a_sequence_is_bit_exact(case, name, draw):
    random = SensorRandom(case["seed"])
    expected = [row[0] if name == "normal" else row for row in case[name]["values"]]
    assert [draw(random) for _ in expected] == expected
    assert random.next() == case[name]["next_raw"]


@each_seed
def test_mixed_draws_are_bit_exact(case):
    random = SensorRandom(case["seed"])
    for name, *row in case["mixed"]["values"]:
        if name == "raw":
            assert random.next() == row[0]
        elif name == "uniform":
            assert bits(random.uniform()) == row[0]
        else:
            draw = random.uniform if name == "range" else random.normal
            assert bits(draw(number(row[0]), number(row[1]))) == row[2]
    assert random.next() == case["mixed"]["next_raw"]


@pytest.mark.parametrize(("seed", "raw", "uniform"), VECTORS["edges"])
def test_the_ends_of_the_range_and_rounding_ties(seed, raw, uniform):
    assert SensorRandom(seed).next() == raw
    assert bits(SensorRandom(seed).uniform()) == uniform
    assert bits(SensorRandom(seed).uniforms(64)[0]) == uniform


def draw_both(seeded, values):
    uniform_state = normal_state = seeded
    for index in range(len(values)):
        uniform_state, values[index, 0] = draw_uniform(uniform_state)
        normal_state, values[index, 1] = draw_normal(normal_state)


draw_both.__module__ = None  # Old numba imports a function's module, and pytest's cannot be imported.
draw_in_a_kernel = numba.njit(draw_both)


@each_seed
def test_draws_inside_a_kernel_are_bit_exact(case):
    values = np.empty((32, 2))
    draw_in_a_kernel(SensorRandom(case["seed"]).state, values)
    assert [bits(value) for value in values[:, 0]] == case["uniform"]["values"]
    assert [bits(value) for value in values[:, 1]] == [row[0] for row in case["normal"]["values"]]


@given(st.integers(-(2**31), 2**31 - 1), st.sampled_from([0, 1, 7, 1023, 1024, 1025, 2500]))
def test_a_block_of_draws_equals_single_ones(seed, count):
    block, single = SensorRandom(seed), SensorRandom(seed)
    assert block.uniforms(count).tolist() == [single.uniform() for _ in range(count)]
    assert block.next() == single.next()


def test_the_ten_thousandth_output_is_the_one_in_the_cpp_standard():
    random = SensorRandom(1)
    random.uniforms(9999)
    assert random.next() == 399268537

import math

import pytest

from carla_sensor_sim import InputError, Location
from carla_sensor_sim.geometry.projection import GeoLocation, GeoProjection

TMERC = "+proj=tmerc +lat_0=49 +lon_0=8"
UTM = "+proj=utm +zone=32"


def place(proj, x, y, z=0.0, offset=None):
    return GeoProjection(proj, offset).to_geolocation(Location(x, y, z))


@pytest.mark.parametrize(
    ("proj", "x", "y", "latitude", "longitude"),
    [
        (TMERC, 0, 0, 49.00000000230, 8),
        (TMERC, 0, 100, 49.00089920406, 8),
        (TMERC, 1000, -2000, 48.98201512867, 8.01366155022),
        ("", 1000, -2000, -0.01808738931, 0.00898315325),
        ("+lat_0=49 +lon_0=8", 1000, -2000, -0.01808738931, 0.00898315325),
        (UTM, 456000, 5429000, 49.01232230322, 8.39828478518),
        (UTM + " +south", 456000, 10e6 - 5429000, -49.01232230322, 8.39828478518),
        ("+proj=utm", 456000, 5429000, 49.01232230322, 2.39828478518),
        ("+proj=merc", 890000, 6275000, 49.00081686475, 7.99500602866),
        ("+proj=lcc +lat_0=46.5 +lon_0=3 +lat_1=49 +lat_2=44", 1000, -2000, 46.48199023247, 3.01303524657),
        (TMERC + " +k=0.5 +x_0=100 +y_0=-300", 600, -1300, 48.98201512867, 8.01366155022),
        ("\n +proj = tmerc\t+lat_0=4.9e+1 +lon_0=+8 +geoidgrids=egm96_15.gtx ", 0, 100, 49.00089920406, 8),
    ],
)
def test_carlas_series_give_the_same_place(proj, x, y, latitude, longitude):
    assert place(proj, x, y, 7) == pytest.approx((latitude, longitude, 7), abs=3e-9, rel=0)


@pytest.mark.parametrize(
    ("terms", "radius", "inverse_flattening"),
    [
        ("+datum=WGS84", 6378137, 298.257223563),
        ("+ellps=intl", 6378388, 297),
        ("+ellps=bessel +datum=WGS84", 6377397.155, 299.1528128),
        ("+ellps=clrk66", 6378206.4, 294.9786982138),
        ("+ellps=airy", 6377563.396, 299.3249646),
        ("+ellps=sphere", 6370997, math.inf),
        ("+a=6000000 +b=5940000", 6e6, 100),
        ("+a=6000000 +f=0.01", 6e6, 100),
        ("+a=6000000 +rf=100", 6e6, 100),
    ],
)
def test_a_step_from_the_equator_follows_the_ellipsoids_radii(terms, radius, inverse_flattening):
    meridian = radius * (1 - 1 / inverse_flattening) ** 2
    expected = (math.degrees(10 / meridian), math.degrees(10 / radius), 0)
    assert place(f"+proj=tmerc {terms}", 10, 10) == pytest.approx(expected, rel=1e-7)


def test_only_utm_reads_the_offset():
    assert place(UTM, 1000, 2000, 1, (455000, 5431000, 110, 0)) == place(UTM, 456000, 5429000, 111)
    assert place(UTM, 0, 0, 0, (-5429000, 456000, 0, math.pi / 2)) == place(UTM, 456000, 5429000)
    assert place(TMERC, 1000, 2000, 1, (455000, 5431000, 110, 1)) == place(TMERC, 1000, 2000, 1)


@pytest.mark.parametrize(
    ("proj", "offset", "x", "y", "latitude", "longitude"),
    [
        (TMERC, None, 1000, 2000, 48.98201512867, 8.01366155022),
        ("+lat_0=49 +lon_0=8", None, 0, -100, 49.00089920406, 8),
        (UTM, (456000, 5428000, 0, math.pi / 2), 1000, 0, 49.01232230322, 8.39828478518),
    ],
)
def test_the_true_place_has_north_along_minus_y(proj, offset, x, y, latitude, longitude):
    true = GeoProjection(proj, offset).to_true_geolocation(Location(x, y))
    assert true == pytest.approx((latitude, longitude, 0), abs=3e-9, rel=0)


def test_a_true_fix_keeps_the_raw_fixs_noise():
    fix = GeoProjection(TMERC).true_fix(GeoLocation(49.00089920406 + 0.5, 7.75, 3), Location(0, 100, 1))
    assert fix == pytest.approx((49.5 - 0.000899202, 7.75, 3), abs=1e-8, rel=0)


@pytest.mark.parametrize(
    "proj", ["+proj=longlat", "+proj=geos", "+proj=pipeline", "+proj=nope", "EPSG:25832"]
)
def test_any_other_projection_is_transverse_mercator_at_the_origin(proj):
    assert place(proj, 1000, -2000) == place("", 1000, -2000)


@pytest.mark.parametrize(
    ("proj", "cause"),
    [
        ("+proj=lcc", "mirror each other"),
        ("+proj=tmerc +lat_0=north", r"\+lat_0 must be a finite number, not 'north'"),
        ("+proj=tmerc +lat_0=91", "lat_0"),
        ("+proj=tmerc +k=0", "k"),
        ("+proj=utm +zone=61", "zone"),
        ("+a=0", r"\+a must be more than 0"),
    ],
)
def test_a_bad_reference_names_the_map_and_the_key(proj, cause):
    with pytest.raises(InputError, match=f"^town.xodr: header/geoReference: .*{cause}"):
        GeoProjection(proj, source="town.xodr")

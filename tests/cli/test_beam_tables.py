"""Geometry and calibration files, as people and spreadsheets save them."""

from pathlib import Path

import numpy as np
import pytest
from arrays import assert_close, noise
from media import steer
from scipy.io import wavfile

PLACES = np.array([[0.1, 0.02, 0], [-0.05, 0.125, 0.01], [-0.11, -0.04, 0], [0.03, -0.09, -0.02]])
FACTORS = [0.5, 2.25, 1, 4]
MM, CM, INCH, FOOT = 0.001, 0.01, 0.0254, 0.3048


def lines(form, unit=1):
    return "".join(
        form.format(n=n, x=f"{x:.9g}", y=f"{y:.9g}", z=f"{z:.9g}") + "\n"
        for n, (x, y, z) in enumerate(PLACES / unit, start=1)
    )


def table(unit=1):
    return lines("{x},{y},{z}", unit)


def xml(unit=1, root="", first="", each=""):
    places = lines('<pos Name="Point {n}" x="\t{x}\t" y="{y}" Z="{z}" ' + each + "/>", unit)
    return f'<?xml version="1.1"?>\n<MicArray {root}>{first}\n{places}</MicArray>'


def factors(form):
    return "".join(form.format(n=n, f=f) + "\n" for n, f in enumerate(FACTORS, start=1))


def beam(geometry, calibration=None, flags="", status=0):
    wavfile.write("in.wav", 16_000, noise((500, 4), "i2"))
    Path("mics.txt").write_bytes(geometry if isinstance(geometry, bytes) else geometry.encode())
    if calibration:
        Path("gains.txt").write_bytes(calibration.encode())
        flags += " --calibration gains.txt"
    result = steer("in.wav - --array mics.txt --azimuth 40 --elevation 25", flags, status=status)
    return result.messages if status else np.frombuffer(result.stdout, "f4")


GEOMETRIES = {
    "spreadsheet": "\ufeffMy array;;;\r\n;;;\r\nName;X;Y;Z\r\n"
    + lines("m;{x};{y};{z}\r").replace(".", ","),
    "old mac": table().replace("\n", "\r"),
    "excel's hint": "sep=;\n" + lines("{x};{y};{z}"),
    "numpy": "# x y z\n" + lines("{x}  {y}  {z}"),
    "numbered": lines("{n}\t{x}\t{y}\t{z}"),
    "padded": "x, y, z\n" + lines("{x}, {y}, {z},"),
    "markdown": "| x | y | z |\n|---|---|---|\n" + lines("| {x} | {y} | {z} |"),
    "quoted": '"x","y","z"\n' + lines('"{x}","{y}","{z}"').replace(".", ","),
    "line break in a name": "name,x,y,z\n" + lines('"row {n},\n""left""",{x},{y},{z}'),
    "numbers in names": "name,x,y,z\n" + lines("Mic #{n},{x},{y},{z}"),
    "comments": lines("{x},{y},{z} # port {n} of 4, rear"),
    "minus signs": table().replace("-", "\u2212"),
    "reordered": "id,z (mm),x (mm),y (mm)\n" + lines("7, {z}, {x}, {y}", MM),
    "inches": "x (in),y (in),z (in)\n" + table(INCH),
    "inch marks": "x;y;z\n" + lines('{x}";{y}";{z}"', INCH),
    "words": "X [feet],Y [feet],Z [feet]\n" + table(FOOT),
    "joined": "Xcm,Ycm,Zcm\n" + table(CM),
    "underscores": "pos_x_mm,pos_y_mm,pos_z_mm\n" + table(MM),
    "slashes": "x/µm,y/µm,z/µm\n" + table(1e-6),
    "between blanks": "x (cm) y (cm) z (cm)\n" + lines("{x} {y} {z}", CM),
    "other names": "east (cm),north (cm),up (cm)\n" + table(CM),
    "one heading for all": "x,y,z (mm)\n" + table(MM),
    "row of units": "x,y,z\nmm,mm,mm\n" + table(MM),
    "column of units": "x,y,z,unit\n" + lines("{x},{y},{z},cm", CM),
    "in each cell": lines("{x} mm,{y}mm,{z} mm", MM),
    "in a comment": "# positions in centimetres\nx,y,z\n" + table(CM),
    "in a last comment": table(MM) + "# units: mm\n",
    "in a title": "Array B (mm)\n" + table(MM),
    "a size is no unit": "# radius 12 cm\n" + table(),
    "xml": xml(),
    "xml attribute": xml(MM, root='unit="mm"'),
    "xml element": xml(CM, first="<Header><Units>cm</Units></Header>"),
    "xml comment": xml(INCH, first="<!-- all in inches -->"),
    "xml for each": xml(MM, each='units="mm"'),
}


@pytest.mark.parametrize("form", GEOMETRIES)
def test_a_geometry_gives_the_same_in_every_form(form):
    assert_close(beam(GEOMETRIES[form]), beam(table()), 1e-6)


def test_the_option_gives_the_unit_that_a_file_lacks():
    for text in (table(MM), xml(MM), "# converted from inches\n" + table(MM)):
        assert_close(beam(text, flags="--array-unit mm"), beam(table()), 1e-6)
    messages = beam("x (cm),y (cm),z (cm)\n" + table(CM), flags="--array-unit mm", status=1)
    assert "--array-unit says mm, and line 1 says 'cm'" in messages


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x (furlongs),y (furlongs),z (furlongs)\n" + table(), "unit 'furlongs'"),
        ("x,y,z\n" + lines("{x} px,{y} px,{z} px"), "unit 'px'"),
        ("radius (m),angle (deg)\n1,0\n1,90\n1,180\n1,270", "unit 'deg'"),
        ("east (paces),north (paces),up (paces)\n" + table(), "unit 'paces'"),
        (xml(root='unit="px"'), "unit 'px'"),
        ("# in cm\nx (mm),y (mm),z (mm)\n" + table(MM), "line 1 says 'cm', and line 2 says 'mm'"),
        ("# converted from mm\n" + table(), "line 1 mentions 'mm'"),
        ("10 mm,0\n0,10\n-10,0\n0,-10", "line 2 has a number with no unit"),
        ("x (mm);y (mm)\n1.250;0\n0;500\n-300;0,5\n0;-500", "line 2 has '1.250'"),
        ("0.5,0,0\n1,0\n2,0,0\n3,0,0", "line 2"),
        ("x,y\nNaN,0\n1,0\n2,1\n3,0", "line 2 has 'NaN'"),
        ("0.5,0,0\n#REF!,0,0\n2,0,0\n3,0,0", "line 2 has '#REF!'"),
        ('name,x,y\na,0,1\n"b,1,0\nc,1,1\n', "line 3 opens a quotation"),
        ("1,0,0\n2,0,1\n3,1,0\n4,1,1", "headings x,y,z"),
        ("x,y,height\n1,0,0\n2,0,1\n3,1,0\n4,1,1", "'height' is the height"),
        ("channel,x,y\n2,0,0\n1,0,1\n3,1,0\n4,1,1", "out of order"),
        ("name,x,y\na,0,0\nb,0,1\nc,1,0\nTotal,1,1", "sums up the others"),
        (table().encode("utf-16"), "save it as UTF-8"),
        ("[[0, 1], [1, 0], [1, 1], [0, 0]]", "JSON"),
    ],
)
def test_a_doubtful_geometry_is_refused_with_its_cause(text, cause):
    assert cause in beam(text, status=1)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffFactor\r\n" + factors("{f}\r"),
        "# calibrated at 94 dB\n" + factors("{f}"),
        "channel;factor\n" + factors("{n};{f}").replace(".", ","),
        "factor,channel\n" + factors("{f},{n}"),
        factors("Point {n},{f}"),
        factors("mic{n} {f}"),
        ", ".join(map(str, FACTORS)),
    ],
)
def test_a_calibration_gives_the_same_in_every_form(text):
    assert_close(beam(table(), text), beam(table(), factors("{f}")))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gain (dB)\n" + factors("{f}"), "unit 'db'"),
        ("sensitivity in mV/Pa\n" + factors("{f}"), "unit 'mv/pa'"),
        (factors("{f} dB"), "line 1 has '0.5 dB'"),
        ("channel,factor\n" + factors("{n},"), "no factors"),
        ("channel,factor\n1,n/a\n2,1\n3,1\n4,1\n", "line 2 has 'n/a'"),
        ("0,98\n1,02\n1,10\n0,95\n", "decimal point"),
        ("a 0,98\nb 1,02\nc 1,10\nd 0,95\n", "decimal point"),
    ],
)
def test_a_doubtful_calibration_is_refused_with_its_cause(text, cause):
    assert cause in beam(table(), text, status=1)

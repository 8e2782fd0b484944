"""Tables, pictures, sounds and box files that are past a limit."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from fuzzing import forging
from fuzzing.excesses import excess, loading
from fuzzing.forging import GB, MB, hollow, put, zipped
from support.media_files import noise, save_picture


@excess("t.csv: it takes 5.4 GB, and the limit is 5 GB.")
def long_table_file(folder):
    return loading(hollow(folder / "t.csv", 5 * GB))


@excess("and a table may have at most 20,000,000.", slow=True)
def many_rows(folder):
    return loading(put(folder / "t.csv", b"a,b\n" + b"1,2\n" * 20_000_001))


@excess("it has 100,001 columns, and a table may have at most 100,000.", slow=True)
def many_columns(folder):
    return loading(put(folder / "t.csv", (b"1," * 100_000 + b"1\n") * 2))


@excess("and a table may have at most 250,000,000 cells.")
def many_cells(folder):
    return loading(put(folder / "t.csv", (b"1," * 999 + b"1\n") * 20 + b"1\n" * 250_001))


def _workbook(folder, sheet):
    import openpyxl

    openpyxl.Workbook().save(folder / "t.xlsx")
    with zipfile.ZipFile(folder / "t.xlsx") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    return loading(zipped(folder / "t.xlsx", members | {"xl/worksheets/sheet1.xml": sheet}))


@excess("t.xlsx: reading it takes more memory than this computer can spare.", slow=True)
def far_cell(folder):
    rows = '<row r="1"><c r="A1"><v>1</v></c></row><row r="6000"><c r="XFD6000"><v>1</v></c></row>'
    return _workbook(folder, f"<worksheet><sheetData>{rows}</sheetData></worksheet>")


@excess("t.xlsx: reading it would take", slow=True)
def workbook_bomb(folder):
    return _workbook(folder, (b"<worksheet><sheetData>", 3 * GB))


@excess("it has 10,001 different values in 20,002 rows, too many for classes.", slow=True)
def many_categories(folder):
    rows = "".join(f"{at},k{at // 2}\n" for at in range(20_002))
    return loading(put(folder / "t.csv", f"size,kind\n{rows}"), target="kind")


@excess("and the most is 1,000,000,000.", slow=True)
def many_windows(folder):
    rows = "".join(f"{at * at % 97}.5,{'ab'[at // 60_000]}\n" for at in range(120_000))
    return loading(put(folder / "t.csv", f"level,kind\n{rows}"), target="kind", window=30_000, stride=1, validation=0)


@excess("p.png: it has more than 268,435,456 pixels, which is the limit.")
def picture_bomb(folder):
    put(folder / "p.png", forging.png_header(100_000, 100_000))
    return loading(folder)


@excess("it takes 3.2 GB, and the limit is 2.5 GB")
def long_picture_file(folder):
    hollow(folder / "p.png", 3 * GB)
    return loading(folder)


@excess("p.png: it is too large for this computer's memory.")
def picture_file_beyond_memory(folder):
    hollow(folder / "p.png", 2 * GB)
    return loading(folder)


@excess("it has more than 1,024 pages or channels, which is the limit", slow=True)
def many_pages(folder):
    import tifffile

    tifffile.imwrite(folder / "p.tif", np.zeros((1025, 5, 5), np.uint8))
    return loading(folder)


@excess("and the limit is 1,073,741,824 values", slow=True)
def many_picture_values(folder):
    import tifffile

    tile = zlib.compress(bytes(1024 * 1024))
    options = {"shape": (5, 16384, 16384), "dtype": np.uint8, "tile": (1024, 1024), "compression": "zlib"}
    tifffile.imwrite(folder / "p.tif", iter([tile] * 5 * 256), photometric="minisblack", **options)
    return loading(folder)


@excess("from 1 to 8,192, not 100000.")
def huge_working_size(folder):
    save_picture(folder / "p.png", noise(4, 4))
    return loading(folder, image_size=(100_000, 100_000))


@excess("it has more than 536,870,912 samples, which is the limit")
def long_sound(folder):
    hollow(folder / "s.wav", (1 << 29) + 46, forging.wav_header((1 << 29) + 2))
    return loading(folder)


@excess("its rate is 2,000,000 Hz, and the limit is 1,000,000", slow=True)
def fast_sound(folder):
    hollow(folder / "s.wav", 144, forging.wav_header(100, 2_000_000))
    return loading(folder)


def _labelled(folder, files, pictures=1):
    content = Path(save_picture(folder / "p0.png", noise(8, 8))).read_bytes()
    for name, text in (files | {f"p{at}.png": content for at in range(pictures)}).items():
        put(folder / name, text)
    return loading(folder)


@excess("it has 20,001 classes, and the limit is 20,000.", slow=True)
def many_box_classes(folder):
    return _labelled(folder, {"p0.txt": "".join(f"{at} .5 .5 .5 .5\n" for at in range(20_001))})


@excess("p0.txt, with 30,000 boxes in p0.png: reading it would take 2.4 GB", slow=True)
def crowded_picture(folder):
    line = "0 .5 .5 .5 .5\n"
    return _labelled(folder, {f"p{at}.txt": line * (1 if at else 30_000) for at in range(1000)}, 1000)


@excess("a.json: it takes 3.2 GB, and the limit is 2.5 GB.")
def long_label_file(folder):
    hollow(folder / "a.json", 3 * GB, b'{"images": [')
    return _labelled(folder, {})


@excess("a.json: reading it would take", slow=True)
def label_values_beyond_memory(folder):
    return _labelled(folder, {"a.json": '{"images": [{"file_name": 1}' + ",{}" * 20_000_000 + "]}"})


@excess("it declares an XML entity, and Layerloom doesn't expand those")
def entities(folder):
    levels = "".join(f'<!ENTITY e{at} "{f"&e{at + 1};" * 10}">' for at in range(12))
    return _labelled(folder, {"p0.xml": f'<!DOCTYPE a [{levels}<!ENTITY e12 "x">]><annotation>&e0;</annotation>'})


@excess("its Pascal VOC XML labels give no box that can be used.")
def default_attributes(folder):
    start = f'<!-- <annotation> --><!DOCTYPE a [<!ATTLIST b c CDATA "{"x" * MB}">]>'
    return _labelled(folder, {"p0.xml": f"{start}<annotation>{'<b/>' * 5000}</annotation>"})


@excess("data.yaml: “names” must list the classes, or give each number a name.")
def aliases(folder):
    levels = "".join(f"a{at + 1}: &a{at + 1} [{f'*a{at}, ' * 9}]\n" for at in range(12))
    return _labelled(folder, {"p0.txt": "0 .5 .5 .5 .5", "data.yaml": f"a0: &a0 x\n{levels}names: *a12\n"})


@excess("data.yaml: it is over 1 MB, which is the limit for a YAML file.")
def long_yaml(folder):
    return _labelled(folder, {"p0.txt": "0 .5 .5 .5 .5", "data.yaml": f"names: [{'a, ' * MB}]"})

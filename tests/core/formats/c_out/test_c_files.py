"""The files as an embedded engineer meets them."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.data.loading import load_recipe
from layerloom.core.data.progress import CancelledError, Watch, watched_by
from layerloom.core.data.schema import InputSchema, Scaling, Schema, TargetSchema
from layerloom.core.formats.c_out import text, writer
from layerloom.core.formats.c_out.footprint import footprint
from layerloom.core.formats.c_out.running import run_c
from layerloom.core.formats.exporting.proof import FailedCheckError
from layerloom.core.formats.exports import export_model
from layerloom.core.project import Budget
from support.c_programs import STRICT, command, job_for, model_of, needs_gcc, stirred, symbol_sizes, write
from support.datasets import small_network, stripes
from support.tables import save_table

pytestmark = needs_gcc

AWKWARD = ('say "hi"', "*/ int x; /*", "what??/", "back\\", "two\nlines\r", "café 猫", "%s\t\x011", "\u202eflip", "??=")


def stripes_data():
    x, y = stripes()
    return ll.data_from_arrays(x[:, None], y)


def stripes_model():
    return stirred(ll.Model(ll.Project(small_network(), schema=stripes_data().schema)))


@pytest.mark.parametrize("int8", [False, True])
def test_an_export_is_checked_tests_itself_and_states_its_sizes_exactly(int8, tmp_path):
    model = stripes_model()
    report = export_model(model, tmp_path / "model.c", int8=int8, data=stripes_data)
    assert report.check.passed and report.check.difference < 1e-5
    assert "real samples" in report.check.message
    command("gcc", *STRICT, "-c", "model.c", folder=tmp_path)
    sizes, planned = symbol_sizes(tmp_path / "model.o"), footprint(model.analysis, int8)
    assert (report.ram_bytes, report.flash_bytes) == (planned.ram, planned.flash) == sizes
    stated = re.findall(r"#define MODEL_(?:RAM|FLASH)_BYTES (\d+)", (tmp_path / "model.h").read_text())
    assert tuple(map(int, stated)) == sizes
    command("gcc", *STRICT, "model.o", "model_test.c", "-lm", "-o", "test", folder=tmp_path)
    assert command("./test", folder=tmp_path) == b"model: passed\n"

    write(job_for(stirred(model, seed=1), tmp_path / "model.c", stripes_data(), int8))
    command("gcc", *STRICT, "model.o", "model_test.c", "-lm", "-o", "test", folder=tmp_path)
    with_other_weights = subprocess.run(tmp_path / "test", capture_output=True)
    assert with_other_weights.returncode == 1 and b"FAILED" in with_other_weights.stdout


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_two_models_link_into_one_cpp_program_and_awkward_names_stay_text(tmp_path):
    graph = ll.Graph().add(ll.Input((3,)), name=AWKWARD[0])
    for name in (*AWKWARD[1:3], "int", "9 lives", "Int", "convolve", *AWKWARD[5:7]):
        graph = graph.add(ll.Dense(len(AWKWARD)), graph.nodes[-1].id, name=name)
    graph = graph.add(ll.Output(), graph.nodes[-1].id, name=AWKWARD[3])
    schema = Schema((InputSchema("x", (3,)),), (TargetSchema("y", (len(AWKWARD),), AWKWARD),))
    write(job_for(stirred(ll.Model(ll.Project(graph, schema=schema))), tmp_path / "3 Wake-wörds.c"))
    write(job_for(stripes_model(), tmp_path / "stripes.c", stripes_data(), int8=True))
    (tmp_path / "main.cpp").write_text(
        """
        #include <stdio.h>
        #include "3 Wake-wörds.h"
        #include "stripes.h"
        int main() {
            float input[STRIPES_INPUT_SIZE] = {0}, output[MODEL_3_WAKE_WORDS_OUTPUT_SIZE];
            model_3_Wake_words_run(input, output);
            stripes_run(input, output);
            for (const char *name : model_3_Wake_words_class_names) printf("%s|", name);
            printf("%s", stripes_class_names[STRIPES_CLASS_COUNT - 1]);
        }"""
    )
    command("gcc", *STRICT, "-c", "3 Wake-wörds.c", "stripes.c", folder=tmp_path)
    command("g++", "-Wall", "-Werror", "main.cpp", "3 Wake-wörds.o", "stripes.o", folder=tmp_path)
    assert command("./a.out", folder=tmp_path).decode() == "|".join([*AWKWARD, "1"])
    command("g++", "-x", "c++", "-fsyntax-only", "3 Wake-wörds.c", "stripes.c", folder=tmp_path)


def test_a_file_whose_name_c_cannot_include_still_compiles(tmp_path):
    stem = '-a "b" ??( \\\n'
    report = export_model(model_of(small_network()), tmp_path / f"{stem}.C")
    assert report.check.passed and "The header is a_b.h" in report.notes[0]
    command("gcc", *STRICT, "-x", "c", f"./{stem}.C", f"./{stem}_test.c", "-lm", folder=tmp_path)
    assert command("./a.out", folder=tmp_path) == b"a_b: passed\n"


@pytest.mark.parametrize("stem", ["math", "String", "features"])
def test_a_header_never_hides_one_of_the_systems(stem, tmp_path):
    report = export_model(model_of(small_network()), tmp_path / f"{stem}.c", check=False)
    assert {each.name for each in tmp_path.iterdir()} == {f"{stem}.c", f"{stem}_model.h", f"{stem}_test.c"}
    assert f"{stem}_model.h" in report.notes[0]
    assert f'#include "{stem}_model.h"' in writer.usage(report.files[0], model_of(small_network()).analysis, False)
    command("gcc", *STRICT, "-I.", "-fsyntax-only", f"{stem}.c", f"{stem}_test.c", folder=tmp_path)


def test_the_files_of_two_exports_do_not_compile_together(tmp_path):
    export_model(model_of(small_network(3)), tmp_path / "model.c", check=False)
    earlier = (tmp_path / "model.h").read_bytes()
    export_model(model_of(small_network(2)), tmp_path / "model.c", check=False)
    (tmp_path / "model.h").write_bytes(earlier)
    for name in ("model.c", "model_test.c"):
        built = subprocess.run(["gcc", "-fsyntax-only", name], cwd=tmp_path, capture_output=True)
        assert built.returncode and b"The header is from another export" in built.stderr


@pytest.mark.parametrize("steps_first", [False, True])
def test_the_header_says_enough_to_fill_a_window_of_integers(steps_first, tmp_path):
    readings = np.random.default_rng(0).normal([0, 4096, 101_325], [900, 300, 20], (200, 3)).round()
    rows = [["x", "z", "pressure", "label"], *([*row, "ab"[at // 100]] for at, row in enumerate(readings))]
    shape = (8, 3) if steps_first else (3, 8)
    recipe = ll.load_data(save_table(tmp_path / "log.csv", rows), window=8, stride=2).recipe
    data = load_recipe(recipe, input_shapes=[shape])
    model = stirred(ll.Model(ll.Project(ll.chain(ll.Input(shape), ll.Dense(2), ll.Output()), schema=data.schema)))
    export_model(model, tmp_path / "log.c", int8=True, data=lambda: data, check=False)
    (tmp_path / "main.c").write_text(
        """
        #include <stdio.h>
        #include "log.h"
        int main(void) {
            float input[LOG_INPUT_SIZE];
            int8_t bytes[LOG_INT8_INPUT_SIZE];
            for (int i = 0; i < LOG_WINDOW_ROWS * LOG_COLUMN_COUNT; i++) {
                if (scanf("%f", &input[LOG_INPUT_AT(i / LOG_COLUMN_COUNT, i % LOG_COLUMN_COUNT)]) != 1) return 1;
            }
            log_quantise(input, bytes);
            for (int i = 0; i < LOG_INT8_INPUT_SIZE; i++) printf("%d ", bytes[LOG_INPUT_AT(i / 3, i % 3)]);
            printf("%d", LOG_WINDOW_STEP);
            return 0;
        }"""
    )
    command("gcc", *STRICT, "main.c", "log.c", "-lm", folder=tmp_path)
    typed = " ".join(map(str, readings[:8].flat)).encode()
    *given, step = map(int, command("./a.out", folder=tmp_path, feed=typed).split())
    formulas = re.findall(r'"\w+": (round\(.*\))', (tmp_path / "log.h").read_text())
    wanted = [eval(each, {"value": value}) for row in readings[:8] for each, value in zip(formulas, row, strict=True)]
    assert (given, step) == (np.clip(wanted, -128, 127).tolist(), 2) and "(value - 1013" in formulas[2]


def test_identifiers_comments_and_numbers():
    assert text.comment(['"3×3 \\" */" gives 2×2??']) == '/* "3×3 \\" *\\/" gives 2x2?\\? */'
    names = ["model", "Wake word", "__x__", "2nd", "é", "猫", "犬", "", "?"]
    wanted = ["model", "Wake_word", "x", "model_2nd", "e", "u732b", "u72ac", "model", "model"]
    assert [text.identifier(name, "model") for name in names] == wanted
    numbers = np.random.default_rng(0).integers(0, 0x7F800000, 2000, np.uint32).view(np.float32)
    literals = "".join(text.initialiser(numbers)).replace(",", " ").split()
    assert all(re.fullmatch(r"(\d+\.\d+|[\d.]+e[-+]\d+)f", literal) for literal in literals)
    assert np.array_equal([np.float32(literal[:-1]) for literal in literals], numbers)
    assert [text.number(each) for each in (-np.inf, 1e300, np.nan, 3, 3.0)] == "-INFINITY INFINITY NAN 3 3.0f".split()  # noqa: SIM905


def test_with_no_compiler_it_is_written_and_says_that_it_was_not_checked(tmp_path, monkeypatch):
    model = stripes_model()
    model = replace(model, project=replace(model.project, budget=Budget(ram=16)))
    monkeypatch.setenv("CC", "false")
    assert export_model(model, tmp_path / "model.c").check.passed, "the usual compiler stands in"
    monkeypatch.setenv("PATH", "")
    report = export_model(model, tmp_path / "model.c", int8=True, data=stripes_data)
    assert report.check.passed is None and "No C compiler was found" in report.check.message
    assert report.quantised.measure == "accuracy"
    assert report.notes == (f"It needs {report.ram_bytes - 16} bytes more RAM than the budget of 16.",)


def test_c_that_does_not_compile_fails_its_check(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "source", lambda interface: b"not C;")
    with pytest.raises(FailedCheckError, match=r" model\.c:1:\d+: error"):
        export_model(model_of(small_network()), tmp_path / "model.c")
    assert not list(tmp_path.iterdir())


def test_the_self_test_holds_each_target_to_its_own_units(tmp_path):
    target = TargetSchema("y", (2,), None, Scaling((1e6, 1e-6)))
    graph = ll.chain(ll.Input((4,)), ll.Dense(2), ll.Output("mse"))
    model = stirred(ll.Model(ll.Project(graph, schema=Schema((InputSchema("x", (4,)),), (target,)))))
    export_model(model, tmp_path / "model.c", check=False)
    command("gcc", *STRICT, "-c", "model_test.c", folder=tmp_path)
    for status in (0, 1):
        command("gcc", "model.c", "model_test.o", "-lm", folder=tmp_path)
        assert subprocess.run(tmp_path / "a.out", capture_output=True).returncode == status
        model.weights[graph.node("dense1").id]["bias"][0] += 0.01
        export_model(model, tmp_path / "model.c", check=False)


def test_compiling_can_be_cancelled(tmp_path):
    job, watch = job_for(model_of(small_network()), tmp_path / "model.c"), Watch()
    write(job)
    watch.cancelled = True
    with watched_by(watch), pytest.raises(CancelledError):
        run_c(job, tmp_path, [np.zeros((1, 1, 8, 8), np.float32)])

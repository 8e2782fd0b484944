"""The files as an embedded engineer meets them."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from layerloom import core as ll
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
    assert report.check.passed and "Rename the header, to a_b.h" in report.notes[0]
    command("gcc", *STRICT, "-x", "c", f"./{stem}.C", f"./{stem}_test.c", "-lm", folder=tmp_path)
    assert command("./a.out", folder=tmp_path) == b"a_b: passed\n"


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

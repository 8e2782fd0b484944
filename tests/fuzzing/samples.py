"""Sound files for the mutations to start from. Each function yields folders, as their files' contents by name."""

import gzip
import io
import json
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np

from fuzzing.mutations import as_npy
from layerloom import core as ll
from layerloom.core.cluster.message import ParameterMessage, write_message
from layerloom.core.data.media.formats import PictureFormat, SoundFormat
from layerloom.core.data.schema import BoxSchema, InputSchema, Schema, TargetSchema
from layerloom.core.drawing.pieces import Piece
from layerloom.core.drawing.placement import placed
from layerloom.core.formats.numpy_files import encode_npz
from layerloom.core.formats.project.graph_json import drawing_document
from layerloom.core.formats.project.piece_json import encode_piece
from layerloom.core.project import Block, Budget, Mark, Note
from layerloom.core.weights import complete_weights
from support import box_files, cifar_files
from support.detectors import PICTURE, proposal_graph, yolo_graph
from support.layer_cases import CASES, case_graph
from support.media_files import noise, save_sound, tone

FIXTURES = Path(__file__).parents[1] / "fixtures"
_TABLE = "id,day,size,kind,price,label\n" + "".join(
    f'{n},2024-01-{n + 1:02},{n * 1.5},{"abc"[n % 3]},"1,{n}00.50",{"yes" if n % 2 else "no"}\n' for n in range(12)
)


def contents(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_bytes() for file in sorted(folder.rglob("*")) if file.is_file()
    }


def with_weights(project):
    weights = complete_weights(ll.analyse(project.graph), {}, 0)
    return ll.Model(project, weights, dict(list(weights.items())[:1]))


def mixed_network():
    """It has a layer for each of tiny-dnn's layouts."""
    layers = ll.Conv1d(2, 2, groups=2), ll.AvgPool1d(2), ll.BatchNorm(affine=False), ll.RNN(2), ll.Dense(2)
    schema = Schema((InputSchema("x", (2, 7)),), (TargetSchema("y", (2,), ("no", "yes")),))
    return with_weights(ll.Project(ll.chain(ll.Input((2, 7)), *layers, ll.Output()), schema=schema))


def _graphs():
    one_of_each = {layer.kind: (layer, shapes) for layer, shapes in CASES}
    return [case_graph(layer, shapes, stems=False) for layer, shapes in one_of_each.values()]


def _drawn(project):
    first, second = (node.id for node in project.graph.nodes[:2])
    extras = {"blocks": (Block("b", ((first,), (second,))),), "notes": (Note("n", (0, 0)),), "budget": Budget(1, 2)}
    return replace(placed(project), **extras, marks=(Mark((second,), "units", "1 2"),))


def _projects_with_data(scratch):
    (scratch / "t.csv").write_text(_TABLE, encoding="utf-8")
    sound = SoundFormat(length=64, window=32, hop=16, fft=32, bands=4)
    data = ll.load_data(scratch / "t.csv", target="label", group="kind", encoding="utf-8", separator=",", header_row=1)
    classes = data.schema.targets
    for schema in (data.schema, Schema((InputSchema("x", sound.shape, media=sound),), classes)):
        graph = ll.chain(ll.Input(schema.inputs[0].shape), ll.Dense(2), ll.Output())
        yield _drawn(ll.Project(graph, data=data.recipe, schema=schema))
    for graph, names in ((yolo_graph(), ("a", "b")), (proposal_graph(), ("a",))):
        shape = graph.nodes[0].layer.shape
        picture = InputSchema("x", shape, media=PictureFormat(shape[0], *PICTURE, planes=True))
        yield ll.Project(graph, schema=Schema((picture,), (TargetSchema("y", (2, 5), boxes=BoxSchema(names)),)))


def projects(scratch):
    for project in (*_projects_with_data(scratch), mixed_network().project):
        with_weights(project).save(scratch / "a.layerloom")
        yield contents(scratch)
    yield {"a.layerloom": (FIXTURES / "format-1" / "stripes.layerloom").read_bytes()}


def graphs(scratch):
    for graph in (*_graphs(), yolo_graph(scales=2), proposal_graph()):
        document = drawing_document(ll.Project(graph), "")
        yield {"a.json": json.dumps({"format": 1, "graph": document["graph"]}).encode()}


def pieces(scratch):
    project = _drawn(mixed_network().project)
    first, second = (node.id for node in project.graph.nodes[:2])
    content = encode_piece(Piece(replace(project, graph=project.graph.remove(first)), ((second, 0),)), "")
    yield {"piece.json": content}
    foreign = b'"kind": "own", "package": "os", "inputs": [{"name": "in", "type": "float"}]'
    yield {"piece.json": content.replace(b'"kind": "dense"', foreign).replace(b'"kind": "rnn"', b'"kind": "new"')}


def idx(scratch):
    def file(array):
        return bytes([0, 0, 8, array.ndim]) + struct.pack(f">{array.ndim}I", *array.shape) + array.tobytes()

    pair = {"images-idx3-ubyte": file(noise(8, 3, 3)), "labels-idx1-ubyte": file(np.uint8([0, 1] * 4))}
    yield {f"train-{name}": content for name, content in pair.items()}
    yield {f"{split}-{name}.gz": gzip.compress(pair[name], mtime=0) for name in pair for split in ("train", "t10k")}


def cifar(scratch):
    batches = {name: cifar_files.batch(0, 2)[1] for name in ("data_batch_1.bin", "test_batch.bin")}
    yield (files := batches | {"batches.meta.txt": b"cat\ndog\n"})
    yield {"cifar.tar.gz": cifar_files.archive(files)}
    yield {"cifar.tar": gzip.decompress(cifar_files.archive(files))}


def arrays(scratch):
    x, y = noise(8, 3, 3), np.arange(8) % 2
    yield {"a.npz": encode_npz({"x": x, "y": y, "class_names": np.array(["a", "b"])})}
    yield {"a.npz": encode_npz({"x_train": x / 3, "y_train": y / 3, "x_test": x / 2, "y_test": y / 2})}
    yield {"a.npz": encode_npz({"x_a": x, "x_b": x[:, 0] / 3, "y_c": np.eye(2)[y], "y_d": np.array(["u", "v"])[y]})}
    yield {"x.npy": as_npy(x / 3), "y.npy": as_npy(y)}


def weights(*suffixes):
    def make(scratch):
        for suffix in suffixes:
            mixed_network().export(scratch / f"w{suffix}", check=False)
            yield {f"w{suffix}": (scratch / f"w{suffix}").read_bytes()}

    return make


def _scenes(scratch):
    some = box_files.scenes(3, (12, 16))
    for scene in some:
        scene.save(scratch / "images")
    return some, contents(scratch)


def voc(scratch):
    some, pictures = _scenes(scratch)
    labels = {f"Annotations/{scene.name}.xml": box_files.voc_text(scene).encode() for scene in some}
    yield pictures | labels
    yield pictures | labels | {"ImageSets/Main/train.txt": b"p0\np1\n", "ImageSets/Main/val.txt": b"p2\n"}


def yolo(scratch):
    some, pictures = _scenes(scratch)
    files = pictures | {f"labels/{scene.name}.txt": box_files.yolo_text(scene).encode() for scene in some}
    yield files | {"classes.txt": b"green\nred\n"}
    yield files | {
        "data.yaml": b"path: .\ntrain: images\nval: [a.txt]\nnames:\n  0: green\n  1: red\n",
        "a.txt": b"p2.png",
    }


def coco(scratch):
    some, pictures = _scenes(scratch)
    yield pictures | {"train.json": json.dumps(box_files.coco_document(some)).encode()}


def cvat(scratch):
    some, pictures = _scenes(scratch)
    shapes = '<box label="a" xtl="1" ytl="2" xbr="8" ybr="9"/><polygon label="b" points="1,1;9,2;4,8"/>'
    shapes += '<ellipse label="a" cx="8" cy="6" rx="3" ry="2"/><mask label="b" left="1" top="1" width="5" height="5"/>'
    images = "".join(f'<image name="{scene.name}.png" width="16" height="12">{shapes}</image>' for scene in some)
    yield pictures | {"annotations.xml": f"<annotations><version>1.1</version>{images}</annotations>".encode()}


def label_studio(scratch):
    some, pictures = _scenes(scratch)
    values = [
        {"x": 10, "y": 10.5, "width": 50, "height": 40, "rotation": 10, "rectanglelabels": ["a"]},
        {"x": 50, "y": 50, "radiusX": 20, "radiusY": 30, "ellipselabels": ["b"]},
        {"points": [[1, 1], [90, 5], [40, 80]], "polygonlabels": ["a"]},
    ]
    done = [{"result": [{"original_width": 16, "original_height": 12, "value": value} for value in values]}]
    tasks = [{"data": {"image": f"/data/upload/1/0a1b2c3d-{scene.name}.png"}, "annotations": done} for scene in some]
    yield pictures | {"tasks.json": json.dumps(tasks).encode()}
    yield pictures | {"tasks.json": json.dumps([{"image": "p0.png", "label": values}]).encode()}


def box_rows(scratch):
    some, pictures = _scenes(scratch)
    rows = [f"{scene.name}.png,16,12,{','.join(map(str, box))}\n" for scene in some for box in scene.boxes]
    yield pictures | {"boxes.csv": "".join(["filename,width,height,class,xmin,ymin,xmax,ymax\n", *rows]).encode()}


def tables(scratch):
    yield {"t.csv": _TABLE.encode()}
    yield {"t.csv": "".join(["Log\n\ntime;x;y\n", *(f"10:00:{n:02};{n},5;{n % 5},25\n" for n in range(12))]).encode()}
    yield {"t.csv": "".join(f"{n}\t{n * n / 7:.3f}\t{n % 2}\n" for n in range(12)).encode()}
    yield _scenes(scratch)[1] | {"t.csv": b"file,label\nimages/p0.png,a\nimages/p1.png,b\nimages/p2.png,a\n"}


def tiffs(scratch):
    import tifffile

    for pixels, options in (
        (noise(2, 3, 3, dtype=np.uint16), {"imagej": True}),
        (noise(3, 3, 4), {"photometric": "rgb", "extrasamples": ["assocalpha"], "compression": "zlib"}),
        (noise(3, 3), {"photometric": "palette", "colormap": noise(3, 256, dtype=np.uint16)}),
        (noise(3, 3) / np.float32(255), {"bigtiff": True}),
    ):
        for name in "ab":
            tifffile.imwrite(scratch / f"{name}.tif", pixels, **options)
        yield contents(scratch)


def sounds(scratch):
    for subtype in ("PCM_16", "FLOAT"):
        for name in "ab":
            save_sound(scratch / f"{name}.wav", tone(440, 8000, 0.002), 8000, subtype)
        yield contents(scratch)


def messages(scratch):
    matrices = [np.ones((2, 3)), np.ones((0, 1)), np.ones((1, 1))]
    yield {"a.message": write_message(ParameterMessage(0.5, True, matrices, matrices[:1]))}


def runs(scratch):
    for record in sorted(FIXTURES.glob("format-*/*/0001/run.json")):
        files = {f"0001/{name}": content for name, content in contents(record.parent).items()}
        moment = io.BytesIO()
        np.savez(moment, **{"a.weight": np.ones(2, np.float32)})
        yield files | {"0001/moments/000000001.npz": moment.getvalue()}


def onnx_models(scratch):
    import onnx

    from support.onnx_models import Sketch, classifier

    for file in sorted((FIXTURES / "keras").glob("*.onnx")):
        yield {"m.onnx": file.read_bytes()}
    mixed_network().export(scratch / "m.onnx", check=False)
    yield contents(scratch)
    s = Sketch([4, 4, 4])
    y = s.Resize(
        s.Pad(s.AveragePool("x", kernel_shape=[3, 3], pads=[1] * 4), [0, 0, 1, 1] * 2), "", [1.0, 1.0, 2.0, 2.0]
    )
    y = s.Concat(*s.Split(s.Tile(s.DepthToSpace(y, blocksize=2), [1, 2, 1, 1]), axis=1, outputs=2), axis=2)
    y = s.Add(s.Gather(y, [0, 2, 1], axis=3), s.Expand(s.Range(0.0, 3.0, 1.0), s.Shape(s.ConstantOfShape([1, 3]))))
    model = s.model(s.Softmax(s.own(s.ReduceMax(y, axes=[2]), domain="own")))
    model.opset_import.append(onnx.helper.make_opsetid("own", 1))
    body = [onnx.helper.make_node("Tanh", ["a"], ["b"])]
    model.functions.append(onnx.helper.make_function("own", "own", ["a"], ["b"], body, model.opset_import))
    yield {"m.onnx": model.SerializeToString()}
    model = onnx.load(classifier(scratch / "m.onnx"))
    onnx.save(model, scratch / "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    yield contents(scratch)

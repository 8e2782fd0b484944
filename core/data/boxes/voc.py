"""Pascal VOC: an XML file for each picture."""

import re
from xml.etree.ElementTree import Element

from layerloom.core.data.boxes.folder import BoxFolder, in_turn, sampled, stem_of
from layerloom.core.data.boxes.labelling import Box, Labelling, Labels, number_in, stated_size
from layerloom.core.data.boxes.markup import parsed_xml
from layerloom.core.data.media.decoding import Unusable

_ROOT = re.compile(rb"<annotation[\s>/]")
_ENCODING = re.compile(rb"<\?xml[^>]*encoding\s*=\s*[\"'](?!utf)([\w.-]+)", re.IGNORECASE)
_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read(folder: BoxFolder) -> Labelling | None:
    files = folder.files(".xml")
    if not any(_ROOT.search(folder.head(file)) for file in sampled(files)):
        return None
    labelling = Labelling("Pascal VOC XML")
    stems = set(map(stem_of, files))
    for file in in_turn(files):
        found = folder.namesakes(file)
        try:
            declared = _ENCODING.match(folder.head(file, 200))
            root = parsed_xml(folder.text(file, declared and declared[1].decode()))
            if root.tag != "annotation":
                raise Unusable("it is not a Pascal VOC annotation")
        except Unusable as fault:
            if found or _ROOT.search(folder.head(file)):
                folder.refuse(labelling, file, found, fault)
            continue
        # Files are often renamed together, and the name inside is then stale.
        if len(found) != 1 and (named := folder.find(root.findtext("filename") or "", file)):
            found = (
                [picture for picture in named if picture in found]
                or found
                or [each for each in named if stem_of(each) not in stems]
            )
        if picture := folder.claim(labelling, file, found):
            boxes = _boxes(root, labelling, folder.path_of(file), folder.path_of(picture))
            if not boxes and root.find("object") is not None:
                folder.refuse(labelling, file, found, "none of its objects can be read")
                continue
            size = stated_size(root.findtext("size/height"), root.findtext("size/width"))
            folder.keep(labelling, Labels(picture, file, boxes, size))
    # VOC numbers pixels from 1, but many tools that write its format count from 0, or in fractions.
    starts = (at for labels in labelling.pictures.values() for box in labels.boxes for at in box.corners[:2])
    labelling.first_pixel = int(all(at and at.is_integer() for at in starts))
    return labelling


def _boxes(root: Element, labelling: Labelling, path: str, picture: str) -> list[Box]:
    """An object's parts, such as a person's hands, have boxes too. They are not objects."""
    boxes = []
    for number, found in enumerate(root.findall("object"), 1):
        name, place = (found.findtext("name") or "").strip(), f"object {number}"
        x1, y1, x2, y2 = (number_in(found.findtext(f"bndbox/{corner}")) for corner in _CORNERS)
        if not name or x1 is None or y1 is None or x2 is None or y2 is None:
            cause = "xmin, ymin, xmax or ymax is missing or not a number" if name else "it has no class name"
            labelling.faults.add(f"{path}, {place}", f"The box is left out, because {cause}.", picture)
        else:
            difficult = (found.findtext("difficult") or "").strip().lower() in ("1", "true")
            boxes.append(Box(name, (x1, y1, x2, y2), place, "difficult" if difficult else "plain"))
    return boxes

"""The user's own blocks: one JSON file each, in their data folder."""

import hashlib
from pathlib import Path

from layerloom.core.drawing.pieces import Piece
from layerloom.core.formats.atomic import write_bytes, write_error
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.project.piece_json import decode_piece, encode_piece
from layerloom.core.user_folders import user_data_folder


class Shelf:
    """`pieces` goes by each block's name, and `problems` says which files could not be read."""

    def __init__(self) -> None:
        self.folder = user_data_folder() / "blocks"
        self.pieces: dict[str, Piece] = {}
        self.problems: list[str] = []
        self._paths: dict[str, Path] = {}
        self.reload()

    def reload(self) -> None:
        self.pieces, self.problems, self._paths = {}, [], {}
        for path in sorted(self.folder.glob("*.json")):
            try:
                piece = decode_piece(path.read_bytes(), str(path))
                if len(piece.drawing.blocks) != 1:
                    raise FileError(f"{path}: it must hold one block, not {len(piece.drawing.blocks)}.")
            except (FileError, OSError) as error:
                self.problems.append(str(error) if isinstance(error, FileError) else f"{path}: {error.strerror}.")
            else:
                name = piece.drawing.blocks[0].name
                self.pieces[name], self._paths[name] = piece, path

    def save(self, piece: Piece) -> None:
        """It replaces any block of the same name."""
        name = piece.drawing.blocks[0].name
        # The digest tells apart names that a file system wouldn't.
        plain = "".join(letter if letter.isascii() and letter.isalnum() else "-" for letter in name[:40])
        digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
        path = self._paths.get(name, self.folder / f"{plain}-{digest}.json")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise write_error(path, str(error.strerror)) from None
        write_bytes(path, encode_piece(piece, str(path)))
        self.reload()

    def remove(self, name: str) -> None:
        try:
            self._paths[name].unlink(missing_ok=True)
        except OSError as error:
            raise FileError(f"{self._paths[name]}: it can't be removed: {error.strerror}.") from None
        self.reload()

"""Layers' names as Python's."""

import keyword
import re
import unicodedata

# What the generated file uses, and what `nn.Module` has already.
_TAKEN = """
    F Path len load load_file math nn self torch x T_destination add_module apply bfloat16 buffers call_super_init
    children compile cpu cuda double dump_patches eval extra_repr float forward get_buffer get_extra_state
    get_parameter get_submodule half ipu load_state_dict modules mtia named_buffers named_children named_modules
    named_parameters parameters requires_grad_ set_extra_state set_submodule share_memory state_dict to to_empty
    train training type xpu zero_grad
"""


class Names:
    """Hands out identifiers, no two alike."""

    def __init__(self) -> None:
        self._taken = set(_TAKEN.split())

    def claim(self, wanted: str) -> str:
        plain = unicodedata.normalize("NFKD", wanted).encode("ascii", "ignore").decode()
        stem = re.sub(r"\W+", "_", plain).strip("_") or "layer"
        if stem[0].isdigit() or keyword.iskeyword(stem) or stem.startswith("register_"):
            stem = f"layer_{stem}"
        name, number = stem, 1
        while name in self._taken:
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name)
        return name

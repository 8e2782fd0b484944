"""The README's two commands, in a new Debian root that has only Python, make and git.

It runs the whole suite, unless LAYERLOOM_DEBIAN_ARGS narrows it as ARGS does.
"""

import ast
import os
import shutil
import ssl
import sys
from pathlib import Path

import pytest

from support.desktop import open_display
from support.strangers.installs import call, copy_checkout, require_programs
from support.strangers.windows import train_first_template

CLONE = "home/Zoé Dupont/layer loom"
SUITE = "bookworm"
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
LENT = {"index-url": "PIP_INDEX_URL", "proxy": "PIP_PROXY"}
# Mounts and processes in a namespace of their own end with it, so the root can be deleted safely.
APART = ("unshare", "--mount", "--pid", "--fork", "--kill-child")
ENTER = """\
mount -t proc proc "$0/proc" && mount -t sysfs -o ro sysfs "$0/sys" && mount -t devpts devpts "$0/dev/pts" &&
exec chroot "$0" "$@"
"""


def host_mirror():
    """None leaves the choice to debootstrap."""
    if not shutil.which("apt-get"):
        return []
    return call("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian").split()[:1]


def lend_network_settings(root):
    """The host's proxies, index and certificates, as variables for the root. None of its local wheels."""
    variables = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    pip = dict(line.split("=", 1) for line in call(sys.executable, "-m", "pip", "config", "list").splitlines())
    settings = {key.rpartition(".")[2]: ast.literal_eval(value) for key, value in reversed(pip.items())}
    variables |= {name: settings[key] for key, name in LENT.items() if key in settings}
    if certificates := settings.get("cert") or ssl.get_default_verify_paths().cafile:
        shutil.copyfile(certificates, root / "etc/host-certificates.pem")
        variables["PIP_CERT"] = "/etc/host-certificates.pem"
    if shutil.which("apt-config"):
        wanted = [line for line in call("apt-config", "dump").splitlines() if "::Proxy" in line or "::Check-" in line]
        (root / "etc/apt/apt.conf.d/99host").write_text("\n".join(wanted) + "\n", encoding="utf-8")
    shutil.copyfile("/etc/hosts", root / "etc/hosts")
    return variables


@pytest.mark.acceptance
@pytest.mark.timeout(5400)
@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs root, on Linux")
def test_make_run_and_make_test_pass_in_a_clean_root(tmp_path):
    require_programs("debootstrap", "unshare", "Xvfb", "xdotool")
    root = tmp_path / "root"
    call(*APART, "debootstrap", "--variant=minbase", "--include=python3,make,git", SUITE, root, *host_mirror())
    assert not [name for name in ("gcc", "pip3", "Xvfb") if (root / "usr/bin" / name).exists()]
    copy_checkout(root / CLONE)
    variables = lend_network_settings(root) | {
        "HOME": f"/{Path(CLONE).parent}",
        "PATH": PATH,
    }
    make = (*APART, "sh", "-c", ENTER, root, "make", "--directory", f"/{CLONE}")

    with open_display() as display:
        runs = (root / CLONE).parent / ".local/share/layerloom/runs"
        train_first_template([*make, "run"], variables | {"DISPLAY": display["DISPLAY"]}, runs, tmp_path / "log")
    arguments = os.environ.get("LAYERLOOM_DEBIAN_ARGS", "")
    print(call(*make, "test", f"ARGS=-q -rsfE {arguments}", env=variables))
    shutil.rmtree(root)

"""Shows Layerloom's own modules the standard library as Windows has it. Other libraries know their system."""

import builtins
import os
import sys
import warnings
from types import ModuleType, SimpleNamespace

from support.strangers import note_finding

ABSENT = {"crypt", "curses", "fcntl", "grp", "posix", "pty", "pwd", "readline", "resource", "syslog", "termios", "tty"}
HIDDEN = {
    "os": """chown chroot fchmod fchown fdatasync fork forkpty fstatvfs getegid geteuid getgid getloadavg getpgid
        getpriority getuid killpg lockf mkfifo nice openpty pathconf pipe2 posix_fadvise posix_fallocate pread pwrite
        register_at_fork sched_getaffinity sched_setaffinity sched_yield sendfile setpgid setpriority setsid statvfs
        sync sysconf uname wait wait4 O_CLOEXEC O_DIRECTORY O_NOFOLLOW O_NONBLOCK O_SYNC WNOHANG""",
    "signal": """alarm pause pthread_kill pthread_sigmask setitimer sigwait SIGALRM SIGBUS SIGCHLD SIGCONT SIGHUP
        SIGKILL SIGPIPE SIGQUIT SIGSTOP SIGTSTP SIGUSR1 SIGUSR2 SIGWINCH SIGXFSZ""",
    "mmap": "MADV_DONTNEED MADV_RANDOM MADV_SEQUENTIAL MADV_WILLNEED MAP_PRIVATE MAP_SHARED PROT_READ PROT_WRITE",
    "select": "epoll poll",
    "socket": "AF_UNIX",
    "sys": "",
    "time": "clock_gettime tzset",
}
CHANGED = {"os": {"name": "nt"}, "sys": {"platform": "win32"}}


def hide():
    real_import = builtins.__import__
    stand_ins = {name: _stand_in(real_import(name)) for name in HIDDEN}
    stand_ins["msvcrt"] = SimpleNamespace(LK_NBLCK=2, locking=_locking)

    def guarded(name, globals=None, locals=None, fromlist=(), level=0):
        if str((globals or {}).get("__name__")).startswith("layerloom."):
            if name in ABSENT:
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            if name in stand_ins:
                return stand_ins[name]
        return real_import(name, globals, locals, fromlist, level)

    if os.name == "posix":
        builtins.__import__ = guarded


def note_default_encodings():
    """Windows would read and write such text as cp1252. It needs PYTHONWARNDEFAULTENCODING."""
    show = warnings.showwarning

    def noting(message, category, filename, lineno, *rest):
        if category is not EncodingWarning:
            show(message, category, filename, lineno, *rest)
        elif any(getattr(own, "__file__", None) == filename for own in _own_modules()):
            note_finding(f"{filename}:{lineno}: {message}")

    warnings.showwarning = noting


def _own_modules():
    return [module for name, module in list(sys.modules.items()) if name.startswith("layerloom.")]


def _stand_in(real):
    hidden, changed = set(HIDDEN[real.__name__].split()), CHANGED.get(real.__name__, {})

    class StandIn(ModuleType):
        def __getattr__(self, name):
            if name in hidden:
                raise AttributeError(f"Windows has no {real.__name__}.{name}")
            return changed[name] if name in changed else getattr(real, name)

        def __setattr__(self, name, value):
            setattr(real, name, value)

    return StandIn(real.__name__)


def _locking(file, mode, size):
    import fcntl

    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)

"""An audit hook that notes and stops each use of a socket, before anything is sent."""

import ipaddress
import sys

from support.strangers import note_finding

# Each event, and how to find the host among its arguments.
HOSTS = {
    **dict.fromkeys(("socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg"), lambda _, to: to and to[0]),
    **dict.fromkeys(("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"), lambda host, *_: host),
    "socket.getnameinfo": lambda address: address[0],
}


def watch(allow_loopback=False):
    def hook(event, arguments):
        if event in HOSTS and not (allow_loopback and _is_loopback(HOSTS[event](*arguments))):
            note_finding(f"{event} {HOSTS[event](*arguments)!r}, from {_callers()}")
            raise OSError("The test allows no network.")

    sys.addaudithook(hook)


def _is_loopback(host):
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _callers():
    frame, names = sys._getframe(2), []
    while frame and len(names) < 8:
        names.append(f"{frame.f_globals.get('__name__')}:{frame.f_lineno}")
        frame = frame.f_back
    return ", ".join(names)

"""Run a command that can reach only the system's programs and given folders, and no network.

Codabench's containers may not change user, so this uses what Linux lets any process do to itself:
Landlock for files and other processes' memory, and seccomp for sockets. Children inherit both.
The file is also the program that does so, and imports only the standard library.
"""

import ctypes
import json
import os
import platform
import struct
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

_SYSTEM = ("/bin", "/etc", "/lib", "/lib32", "/lib64", "/opt", "/proc", "/sbin", "/sys", "/usr")

# From linux/landlock.h. Later versions of Landlock know more rights.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_GET_VERSION = _PATH_BENEATH = 1
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15}
_SCOPES, _SCOPES_VERSION = 3, 6  # No signal or abstract socket reaches a process outside.

# From linux/prctl.h, seccomp.h and filter.h.
_SET_SECCOMP, _SET_NO_NEW_PRIVS, _FILTER_MODE = 22, 38, 2
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_ALLOW, _DENY = 0x7FFF0000, 0x00050000 + 13  # The error is EACCES.
_ARCHITECTURE_AND_SOCKET = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
_IO_URING_SETUP, _X32_CALLS, _AF_UNIX = 425, 0x40000000, 1


def confined(
    command: Sequence[str | Path], readable: Iterable[Path], writable: Iterable[Path]
) -> list[str]:
    """Return a command that runs this one confined, or else fails without running it."""
    python = (sys.prefix, sys.base_prefix, Path(sys.executable).resolve().parent)
    folders = [[*_SYSTEM, *python, *readable], ["/dev", "/dev/stderr", *writable]]
    return [sys.executable, "-IS", __file__, json.dumps(folders, default=str), *map(str, command)]


def _call(function: str, *arguments: int | bytes | None) -> int:
    wide = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    if (result := getattr(ctypes.CDLL(None, use_errno=True), function)(*wide)) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(result)


def _limit_files(readable: list[str], writable: list[str]) -> None:
    version = _call("syscall", _CREATE_RULESET, None, 0, _GET_VERSION)
    every_right = 2 ** _RIGHTS_BY_VERSION[min(version, 3)] - 1
    handled = struct.pack("=QQQ", every_right, 0, _SCOPES if version >= _SCOPES_VERSION else 0)
    ruleset = _call("syscall", _CREATE_RULESET, handled, len(handled), 0)
    granted = dict.fromkeys(readable, _EXECUTE | _READ_FILE | _READ_DIR)
    for path, rights in (granted | dict.fromkeys(writable, every_right)).items():
        if Path(path).is_file():
            rights &= _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
        elif not Path(path).is_dir():
            continue
        rule = struct.pack("=Qi", rights, os.open(path, os.O_PATH))
        _call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)


def _forbid_network() -> None:
    architecture, socket = _ARCHITECTURE_AND_SOCKET[platform.machine()]
    # A test is followed by how many steps to skip if it holds, and how many if it does not.
    steps = [
        (_LOAD, 0, 0, 4),  # The architecture.
        (_IF_EQUAL, 0, 7, architecture),
        (_LOAD, 0, 0, 0),  # The system call.
        (_IF_AT_LEAST, 5, 0, _X32_CALLS),
        (_IF_EQUAL, 4, 0, _IO_URING_SETUP),  # It can open sockets too.
        (_IF_EQUAL, 0, 2, socket),
        (_LOAD, 0, 0, 16),  # Its first argument.
        (_IF_EQUAL, 0, 1, _AF_UNIX),
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _DENY),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    _call("prctl", _SET_SECCOMP, _FILTER_MODE, program, 0, 0)


def main(folders: str, command: list[str]) -> None:
    if sys.platform != "linux" or platform.machine() not in _ARCHITECTURE_AND_SOCKET:
        sys.exit("this is not Linux on x86-64 or ARM64")
    try:
        _call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        _limit_files(*json.loads(folders))
        _forbid_network()
    except OSError as error:
        sys.exit(f"Landlock or seccomp is not available: {error.strerror}")
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])

"""Which user, and which socket, is at the other end of a connection from this machine.

A port that a command line names has no place for a password, since `ps` would show it. Linux is
asked about the one socket: listing them all, as psutil does, takes 10 ms or more.
"""

import os
import socket
import struct

Address = tuple[str, int]

_SOCK_DIAG, _BY_FAMILY, _REQUEST, _ANY = 4, 20, 1, 0xFFFFFFFF  # from linux/sock_diag.h
_UID_OFFSET = 80  # in the reply: a netlink header, then `struct inet_diag_msg`


def is_another_users(peer: Address, ours: Address) -> bool:
    """`False` where the system does not tell, as on macOS."""
    found = _uid_and_inode(peer, ours)
    return found is not None and found[0] not in (os.geteuid(), 0)


def socket_inode(peer: Address, ours: Address) -> int | None:
    """Of the peer's socket. `None` if it is not on this machine, or the system does not tell."""
    found = _uid_and_inode(peer, ours)
    return found[1] if found else None


def _uid_and_inode(peer: Address, ours: Address) -> tuple[int, ...] | None:
    family = socket.AF_INET6 if ":" in peer[0] else socket.AF_INET
    try:
        hosts = socket.inet_pton(family, peer[0]), socket.inet_pton(family, ours[0])
        query = struct.pack("=BBxxI", family, socket.IPPROTO_TCP, _ANY)
        query += struct.pack("!HH16s16sIII", peer[1], ours[1], *hosts, 0, _ANY, _ANY)
        header = struct.pack("=IHHII", 16 + len(query), _BY_FAMILY, _REQUEST, 0, 0)
        with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _SOCK_DIAG) as kernel:
            kernel.send(header + query)
            reply = kernel.recv(4096, socket.MSG_DONTWAIT)
    except (AttributeError, OSError):
        return None
    if struct.unpack_from("=H", reply, 4)[0] != _BY_FAMILY:
        return None
    return struct.unpack_from("=II", reply, _UID_OFFSET)

"""Which user is at the other end of a loopback connection.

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
    hosts = socket.inet_aton(peer[0]), socket.inet_aton(ours[0])
    query = struct.pack("=BBxxI", socket.AF_INET, socket.IPPROTO_TCP, _ANY)
    query += struct.pack("!HH16s16sIII", peer[1], ours[1], *hosts, 0, _ANY, _ANY)
    header = struct.pack("=IHHII", 16 + len(query), _BY_FAMILY, _REQUEST, 0, 0)
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _SOCK_DIAG) as kernel:
            kernel.send(header + query)
            reply = kernel.recv(4096, socket.MSG_DONTWAIT)
    except (AttributeError, OSError):
        return False
    if struct.unpack_from("=H", reply, 4)[0] != _BY_FAMILY:
        return False
    return struct.unpack_from("=I", reply, _UID_OFFSET)[0] not in (os.geteuid(), 0)

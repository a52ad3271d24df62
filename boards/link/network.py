"""What the board and the driver agree on to carry the link's bytes in UDP datagrams.

A datagram is an `ENVELOPE` and the next bytes of the requests. It is answered by one datagram, with the bytes
of the replies that those brought about. The board serves only the datagram that bears its current *ticket*,
and then moves on to the next number. So nothing is done twice or out of order, whatever the network does. A
restart makes the ticket jump to a number that no earlier datagram, and no other host, can bear.
"""

from enum import IntEnum
from ipaddress import IPv4Interface

from rcaam.golden.errors import InputError
from rcaam.golden.layout.fields import Field, Word

DEFAULT_ADDRESS = IPv4Interface("169.254.82.67/16")
"""Link-local, so no router forwards to it."""
UDP_PORT = 21059
"""The letters RC."""
DATAGRAM_BYTES = 1472
"""The most that an Ethernet frame holds after the IP and UDP headers."""
SLOTS = 8
"""Frames that can wait on the board. Any more are dropped."""

ENVELOPE = Word(
    Field("kind", 8, "a `Purpose`"),
    Field("ticket", 32, "the datagram's number, which its answer repeats"),
    Field("next", 32, "in an answer, the ticket that the board now waits for"),
)
ENVELOPE_BYTES = ENVELOPE.width // 8


class Purpose(IntEnum):
    """No answer is a kind that gets an answer, so two boards cannot keep each other busy."""

    DATA = 0x01
    RESTART = 0x02
    """Drop whatever is under way and open the link, then go on as for `DATA`."""
    SERVED = 0x81
    RESTARTED = 0x82
    REFUSED = 0x83
    """The ticket was wrong, or the link is closed."""


def parse_address(text: str) -> IPv4Interface:
    """The board's own address, and after a slash the length of its subnet's prefix."""
    try:
        address = IPv4Interface(text)
    except ValueError:
        address = None
    if (
        address is None
        or address.ip in (address.network.network_address, address.network.broadcast_address)
        or address.ip.is_multicast
        or address.ip.is_loopback
    ):
        raise InputError(f"address must be one host's, with its subnet, as in 192.168.7.2/24, not {text!r}")
    return address


def mac_of(address: IPv4Interface) -> int:
    """Locally administered, and different for boards whose addresses differ."""
    return 0x0252 << 32 | int(address.ip)

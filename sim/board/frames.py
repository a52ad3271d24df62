"""Ethernet frames as a host on the cable would make and check them. Scapy does that, and only to bytes."""

import zlib
from ipaddress import IPv4Address, IPv4Interface

from scapy.config import conf
from scapy.interfaces import NetworkInterfaceDict


class _NoInterfaces(NetworkInterfaceDict):
    def reload(self) -> None:
        """Scapy would otherwise look at this machine's network when its layers are imported."""


conf.ifaces, conf.route_autoload, conf.route6_autoload = _NoInterfaces(), False, False

from scapy.layers.inet import ICMP, IP, UDP  # noqa: E402
from scapy.layers.l2 import ARP, Ether  # noqa: E402
from scapy.packet import Packet, Raw  # noqa: E402

from rcaam.boards.link.network import mac_of  # noqa: E402
from rcaam.golden.errors import ToolError  # noqa: E402

__all__ = ["ARP", "BROADCAST", "HOST_MAC", "ICMP", "IP", "UDP", "Ether", "Packet", "Raw"]

HOST_MAC, BROADCAST = "02:00:00:00:00:01", "ff:ff:ff:ff:ff:ff"
_PREAMBLE = b"\x55" * 7 + b"\xd5"


def mac_text(address: IPv4Interface) -> str:
    """The hardware address of the board that has this one."""
    return mac_of(address).to_bytes(6).hex(":")


def on_the_wire(frame: Packet | bytes, shortest: int = 60) -> bytes:
    """With its preamble, padding and check sequence. Give every address, or Scapy looks it up."""
    padded = bytes(frame).ljust(shortest, b"\0")
    return _PREAMBLE + padded + zlib.crc32(padded).to_bytes(4, "little")


def off_the_wire(wire: bytes) -> Packet:
    """The frame, if Scapy would have made the very same bytes from its addresses and payload."""
    frame = Ether(wire[len(_PREAMBLE) : -4])
    again = frame.copy()
    for layer in again.iterpayloads():
        for derived in {IP: ("len", "chksum"), UDP: ("len",), ICMP: ("chksum",)}.get(type(layer), ()):
            delattr(layer, derived)
    if conf.padding_layer in again:
        again[conf.padding_layer].underlayer.remove_payload()
    if on_the_wire(again) != wire:
        raise ToolError(f"the board sent a malformed frame: {wire.hex()}")
    return frame


def who_has(wanted: IPv4Address, host: IPv4Address) -> Packet:
    return Ether(src=HOST_MAC, dst=BROADCAST) / ARP(hwsrc=HOST_MAC, psrc=str(host), pdst=str(wanted))


def answer(asked: Packet, payload: bytes = b"") -> Packet:
    """The frame with which a board should answer an ARP request, a ping or a datagram."""
    own = mac_text(IPv4Interface(asked[ARP].pdst if ARP in asked else asked[IP].dst))
    ether = Ether(src=own, dst=asked.src)
    if ARP in asked:
        return ether / ARP(op=2, hwsrc=own, psrc=asked.pdst, hwdst=asked.src, pdst=asked.psrc)
    ip = ether / IP(src=asked[IP].dst, dst=asked[IP].src, id=0, flags="DF", ttl=1)
    if ICMP in asked:
        return ip / ICMP(type=0, id=asked[ICMP].id, seq=asked[ICMP].seq) / Raw(payload)
    return ip / UDP(sport=asked[UDP].dport, dport=asked[UDP].sport, chksum=0) / Raw(payload)


def payload_of(frame: Packet) -> bytes:
    """Of a UDP datagram, whatever Scapy takes its ports to mean."""
    datagram = frame[UDP]
    return bytes(datagram)[8 : datagram.len]

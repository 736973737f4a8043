"""Notes the addresses outside the run that the command asks for while the network is off."""

from __future__ import annotations

import os
from typing import Any

from boostdrift_recorder.guard import listening_ports, outside_address
from boostdrift_recorder.watch.session import SETTINGS

SOCK_STREAM = 1
_noted: set[str] = set()


def note(event: str, arguments: tuple[Any, ...]) -> None:
    # Libraries connect a datagram socket, which sends nothing, to learn this machine's address.
    if SETTINGS["services"] is None or (
        event == "socket.connect" and arguments[0].type != SOCK_STREAM
    ):
        return
    address = outside_address(event, arguments, SETTINGS["services"])
    if address and SETTINGS["top"] == SETTINGS["checkout"]:
        # On its private loopback, the command may itself use a port that the machine uses too.
        address = outside_address(event, arguments, {*SETTINGS["services"]} - listening_ports())
    if address and address not in _noted:
        _noted.add(address)
        with open(os.path.join(SETTINGS["folder"], "refused"), "a", encoding="utf-8") as file:
            file.write(f"{address}\n")

"""Where a host is, and which of its addresses we use."""

from collections.abc import Iterable
from itertools import chain, zip_longest

_OF_EACH_FAMILY = 2


class Location:
    """The lowest IPv4 address comes first, so that sites on the same machines count as one server's."""

    __slots__ = ("_addresses", "_others_to_try", "error", "expires")

    def __init__(self, found: Iterable[str], expires: float, error: Exception | None = None, in_use: str = "") -> None:
        """Without addresses, `error` says why. One that is `in_use` stays so, if the host still has it."""
        self.expires = expires
        self.error = error
        addresses = sorted(set(found), key=lambda address: (address != in_use, address))
        version_4 = [address for address in addresses if ":" not in address][:_OF_EACH_FAMILY]
        version_6 = [address for address in addresses if ":" in address][:_OF_EACH_FAMILY]
        in_turn = filter(None, chain.from_iterable(zip_longest(version_4, version_6)))
        self._addresses = sorted(in_turn, key=lambda address: address != in_use)
        self.connected()

    @property
    def address(self) -> str:
        return self._addresses[0] if self._addresses else ""

    def connected(self) -> None:
        self._others_to_try = len(self._addresses) if len(self._addresses) > 1 else 0

    def pass_over(self, address: str) -> bool:
        """It took no connection. Returns whether there is another to try.

        The round ends where it began: that a later one cannot be reached from here says nothing of the site.
        """
        if address != self.address:  # another request has found that out
            return True
        if not self._others_to_try:
            return False
        self._others_to_try -= 1
        self._addresses.append(self._addresses.pop(0))
        return True

"""A service's keys. They are added as a request is built, for the service's own origin alone, and never stored."""

import os
import re
from urllib.parse import unquote_plus, urlencode

from politespiders.policy.errors import InputError
from politespiders.policy.secrets import declare, has_everyday_name, mask_declared, remember
from politespiders.policy.urls import origin_of, resolve
from politespiders.readers.apis.pager import Pager, params_of

# In an API's URL these names declare a key, as `key_param` does. `token` or `signature` may be what is searched for.
_DECLARES = re.compile(r"(api|access|auth|client|subscription)[_.-]?(key|token|secret)$|password$", re.IGNORECASE)


class ApiKeys:
    def __init__(self, pager: Pager, in_url: dict[str, str], param: str, header: str, key: str) -> None:
        """`in_url` came out of the user's URL. `param` or `header` takes `key`, else the preset's own applies."""
        self.origin = origin_of(resolve(pager.first_url) or pager.first_url)
        self.headers: dict[str, str] = {}
        self._params = dict(in_url)
        preset_key = os.environ.get(pager.key_env, "") if pager.key_env else ""
        key = ((key if param or header else "") or preset_key).strip()
        if (param or header) and not key and param not in in_url:
            raise InputError("key_param and key_header need a key. Set POLITE_API_KEY in the environment.")
        if not key.isprintable():
            raise InputError("The key in the environment holds a line break or a control character. Set it again.")
        if key and header:
            self.headers[header] = f"Bearer {key}" if header.lower() == "authorization" and " " not in key else key
        elif key and pager.key_header and not param:
            self.headers[pager.key_header] = pager.key_prefix + key
        elif key:
            self._params.setdefault(param or pager.key_param, key)
        declare(key)
        self.doubtful: dict[str, str] = {}  # parameters that may be no keys, but part of the query
        for name, value in in_url.items():
            if name in (param, pager.key_param) or _DECLARES.search(name):
                declare(value)
            elif has_everyday_name(name):
                self.doubtful[name] = value
            else:
                remember(value)  # an error's message may quote it

    @property
    def has_key(self) -> bool | None:
        """None if all we have is a parameter that may be one."""
        if self.headers or self._params.keys() - self.doubtful.keys():
            return True
        if self.doubtful:
            return None
        return False

    def added_to(self, url: str) -> str:
        if origin_of(url) != self.origin:
            return url
        present = params_of(url)
        absent = {name: value for name, value in self._params.items() if name not in present}
        return f"{url}{'&' if '?' in url else '?'}{urlencode(absent)}" if absent else url

    def removed_from(self, url: str) -> str:
        """A service may put our key in the links that it gives."""
        address, _, query = url.partition("?")
        kept = "&".join(pair for pair in query.split("&") if not self._is_key(pair, origin_of(url)))
        return f"{address}?{kept}" if kept else address

    def _is_key(self, pair: str, origin: str) -> bool:
        name, _, value = pair.partition("=")
        if mask_declared(value) != value or self._params.get(name) == unquote_plus(value):
            return True
        # With another value, a key has been blanked out by the service, but a token or `start_key` is a cursor.
        if "token" in name.lower() or (name in self.doubtful and value.strip("*xX")):
            return False
        return origin == self.origin and name in self._params

"""What a Pod takes from other objects: variables and files. Unlike a kubelet's, the files are never renewed."""

import re

from harness import Json
from harness.api import Api, Kind, ref
from harness.fields import follow
from postgres.objects import CONFIG_MAPS, SECRETS, texts_of

SOURCES = {"secret": SECRETS, "configMap": CONFIG_MAPS}


class MissingInput(Exception):
    """A kubelet would wait for it."""


def expand(text: str, environment: dict[str, str]) -> str:
    """$(NAME) and $$, as the kubelet does."""
    return re.sub(r"\$\$|\$\((\w+)\)", lambda m: environment.get(m[1], m[0]) if m[1] else "$", text)


class Inputs:
    def __init__(self, api: Api, pod: Json) -> None:
        self._api, self._pod = api, pod

    def _read(self, kind: Kind, source: Json, keys: list[str]) -> dict[str, str]:
        """All of them, if there are no `keys`."""
        name = source.get("name") or source["secretName"]
        found = self._api.get(ref(kind, self._pod["metadata"]["namespace"], name))
        texts = texts_of(found) if found else {}
        if not source.get("optional") and not (found and set(keys) <= set(texts)):
            raise MissingInput(f"{kind[1]} {name} {keys}")
        return {key: text for key, text in texts.items() if key in keys or not keys}

    def _field(self, selector: Json) -> str:
        path, _, key = selector["fieldPath"].removesuffix("']").partition("['")
        value = follow(self._pod, "/" + path.replace(".", "/"))
        return str((value or {}).get(key, "") if key else value)

    def environment(self, container: Json) -> dict[str, str]:
        found: dict[str, str] = {}
        for entry in container.get("envFrom", []):
            for word, kind in SOURCES.items():
                if source := entry.get(f"{word}Ref"):
                    found |= {entry.get("prefix", "") + key: text for key, text in self._read(kind, source, []).items()}
        for variable in container.get("env", []):
            value, origin = expand(variable.get("value", ""), found), variable.get("valueFrom", {})
            if selector := origin.get("fieldRef"):
                value = self._field(selector)
            for word, kind in SOURCES.items():
                if source := origin.get(f"{word}KeyRef"):
                    value = self._read(kind, source, [source["key"]]).get(source["key"], "")
            found[variable["name"]] = value
        return found

    def files(self, volume: Json) -> dict[str, str]:
        """By path. It also takes one source of a projected volume."""
        found: dict[str, str] = {}
        for part in volume.get("projected", {}).get("sources", []):
            found |= self.files(part)
        for item in volume.get("downwardAPI", {}).get("items", []):
            found[item["path"]] = self._field(item["fieldRef"])
        for word, kind in SOURCES.items():
            if source := volume.get(word):
                paths = {item["key"]: item["path"] for item in source.get("items", [])}
                found |= {paths.get(key, key): text for key, text in self._read(kind, source, list(paths)).items()}
        return found

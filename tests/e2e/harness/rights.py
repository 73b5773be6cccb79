"""Operators run as a service account of their own, with the rights that `reckon rbac` prints and no others."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from harness import Json, eventually
from harness.api import Api

SWITCHES = {"--shadow", "--leader-elect"}
VALUED = {"--controllers", "--namespace", "-n", "--operator-namespace", "--config-map-name", "--secret-name"}
VALUED |= {"--leader-election-id", "--leader-election-namespace", "--webhook-port"}


class Signer(Protocol):
    token: str


# By URL, the proxies that sign requests in, since reckon sends no token over plain HTTP.
SIGNERS: dict[str, Signer] = {}


@dataclass
class Account:
    namespace: str
    name: str

    @classmethod
    def for_operator(cls, env: Mapping[str, str]) -> "Account":
        home = env.get("OPERATOR_NAMESPACE") or env.get("POD_NAMESPACE") or "default"
        return cls(home, f"reckon-{secrets.token_hex(4)}")

    @property
    def user(self) -> str:
        """As the audit log calls it."""
        return f"system:serviceaccount:{self.namespace}:{self.name}"

    def rbac_command(self, run_flags: Sequence[str]) -> list[str]:
        """With those of an operator's flags that bear on its rights."""
        kept = [
            word
            for before, word in zip(["", *run_flags], run_flags, strict=False)
            if word.split("=")[0] in SWITCHES | VALUED or before in VALUED
        ]
        return ["rbac", "--service-account", f"{self.namespace}/{self.name}", *kept, "-o", "json"]

    def token_with(self, api: Api, roles_and_bindings: Sequence[Json]) -> str:
        """Makes the account, and returns once the API server honours its rights."""
        metadata = {"namespace": self.namespace, "name": self.name}
        account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}
        for obj in [account, *roles_and_bindings]:
            api.create(obj)
        for role in roles_and_bindings:
            if "rules" in role:
                self._await_rule(api, role["metadata"].get("namespace", ""), role["rules"][0])
        return str(api.call("POST", api.path(account) + "/token", {"spec": {}})["status"]["token"])

    def _await_rule(self, api: Api, namespace: str, rule: Json) -> None:
        resource, _, subresource = rule["resources"][0].partition("/")
        target = {"group": rule["apiGroups"][0], "resource": resource, "subresource": subresource}
        target |= {"verb": rule["verbs"][0], "namespace": namespace, "name": rule.get("resourceNames", [""])[0]}
        review = {"spec": {"user": self.user, "resourceAttributes": target}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        eventually(lambda: api.call("POST", path, review)["status"]["allowed"], f"the right {target}", pause=0.01)

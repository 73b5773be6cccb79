"""kube-proxy and DNS: a proxy on each Service's cluster IP, and a hosts file that every Pod shares."""

import functools
from pathlib import Path

from harness import Json
from postgres.network import API_IP, Address, Proxy
from postgres.objects import is_ready, name_of

API_HOST = "kubernetes.default.svc"
POSTGRES_PORT = 5432


class Services:
    """Only PostgreSQL's port is served."""

    def __init__(self, hosts_file: Path, api_port: int) -> None:
        self.hosts_file = hosts_file
        self._api_proxy = Proxy((API_IP, 443), lambda: ("127.0.0.1", api_port))
        self._proxies: dict[str, Proxy] = {}
        self._services: dict[str, Json] = {}  # Both are by cluster IP.
        self._pods: list[Json] = []
        self._hosts = ""
        hosts_file.touch()

    def address_of(self, name: str) -> str:
        found = [address for address, service in self._services.items() if name_of(service) == name]
        assert found, f"there is no Service {name}"
        return found[0]

    def update(self, services: list[Json], pods: list[Json]) -> None:
        wanted = {service["spec"]["clusterIP"]: service for service in services}
        for address in wanted.keys() - self._proxies.keys():
            self._proxies[address] = Proxy((address, POSTGRES_PORT), functools.partial(self.endpoint, address))
        self._services, self._pods = wanted, pods
        self._publish()

    def _publish(self) -> None:
        lines = ["127.0.0.1 localhost\n", f"{API_IP} {API_HOST}\n"]
        for address, service in sorted(self._services.items(), key=lambda s: s[1]["metadata"]["creationTimestamp"]):
            name = f"{name_of(service)}.{service['metadata']['namespace']}"
            lines.append(f"{address} {name_of(service)} {name} {name}.svc {name}.svc.cluster.local\n")
        if (text := "".join(lines)) != self._hosts:
            self._hosts = text
            with self.hosts_file.open("r+") as file:  # In place, since it is mounted, and never empty.
                file.write(text)
                file.truncate()

    def endpoint(self, address: str) -> Address | None:
        if service := self._services.get(address):
            for pod in self._pods:
                if is_ready(pod) and service["spec"]["selector"].items() <= pod["metadata"].get("labels", {}).items():
                    return pod["status"]["podIP"], POSTGRES_PORT
        return None

    def close(self) -> None:
        for proxy in [self._api_proxy, *self._proxies.values()]:
            proxy.close()

"""A write that another manager keeps undoing is backed off, and that manager is named."""

from harness import eventually
from harness.aks import AGENT_POOL, AksCluster
from harness.monitoring import PORTS, metrics

SIZE = "Standard_D2s_v3"
LABELS = '{controller="aks-pool",manager="size-enforcer"}'


def test_a_rival_is_backed_off_and_named(plane, api, namespace, reckon):
    shop = AksCluster(api, namespace)
    shop.add_pool("web")
    operator = reckon.run(plane.kubeconfig, "--controllers=aks-pool", *PORTS)
    shop.make_ready("web")
    agent_pool = shop.ref(AGENT_POOL, "web")

    def edit(manager, spec):
        api.call("PATCH", f"{api.path(agent_pool)}?fieldManager={manager}", {"spec": spec})

    def held_back_thrice():
        if api.get(agent_pool, "/spec/vmSize") == SIZE:
            edit("size-enforcer", {"vmSize": "theirs"})
        return metrics(operator).get(f"reckon_writes_held_back_total{LABELS}", 0) >= 3

    eventually(held_back_thrice, "the back-off")
    assert metrics(operator)[f"reckon_contested_writes{LABELS}"] == 1
    event = eventually(lambda: api.items(("v1", "Event"), namespace), "an Event")[0]
    assert (event["type"], event["reason"], event["involvedObject"]["name"]) == ("Warning", "WriteUndone", "web")
    assert "size-enforcer" in event["message"]

    edit("kubectl-edit", {"mode": "System"})
    api.wait_for(agent_pool, {"/spec/mode": "User", "/spec/vmSize": SIZE})
    eventually(lambda: f"reckon_contested_writes{LABELS}" not in metrics(operator), "the fight to end")
    operator.stop()

    findings = reckon.json("diagnose", reckon.data_dir, exit_code=1)["findings"]
    (fight,) = [found for found in findings if "backOffs" in found]
    assert (fight["type"], fight["kind"], fight["rival"]) == ("fight", AGENT_POOL[1], "size-enforcer")
    assert "held back for 4s, since size-enforcer keeps undoing it" in reckon("log", reckon.data_dir).stdout
    reckon.check_replay()

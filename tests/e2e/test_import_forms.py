"""One incident in the forms that other tools give it. Each must tell the same history as the plain file."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import tarfile
import zipfile
import zlib

import pytest
import yaml

from harness import ROOT, UPSTREAM

INCIDENT = ROOT / "tests/data/incident"
AUDIT_LOG = INCIDENT / "audit-requestresponse.log"
LINES = AUDIT_LOG.read_text().splitlines()
ENTRIES = [json.loads(line) for line in LINES]
NOW = "2026-01-02T03:04:05.000000006Z"
AKS_COLUMNS = {"AuditId": "auditID", "Stage": "stage", "Verb": "verb", "RequestUri": "requestURI", "User": "user"}
AKS_COLUMNS |= {name[0].upper() + name[1:]: name for name in ("userAgent", "objectRef", "impersonatedUser")}
AKS_COLUMNS |= {name[0].upper() + name[1:]: name for name in ("responseStatus", "requestObject", "responseObject")}
AKS_COLUMNS |= {"RequestReceivedTime": "requestReceivedTimestamp", "StageReceivedTime": "stageTimestamp"}


def lines(texts):
    return "".join((text if isinstance(text, str) else json.dumps(text)) + "\n" for text in texts)


def pieces(line):
    return [(line[at : at + 700], at + 700 >= len(line)) for at in range(0, len(line), 700)]


def containerd(prefix=""):
    return lines(
        f"{prefix}{NOW} stdout {'F' if last else 'P'} {piece}\n{prefix}{NOW} stderr F I0102 03:04:05 1 a.go:1] {{ok}}"
        for line in LINES
        for piece, last in pieces(line)
    )


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def aks_rows():
    cells = [[entry.get(name, "") for name in AKS_COLUMNS.values()] for entry in ENTRIES]
    return [[cell if isinstance(cell, str) else json.dumps(cell) for cell in row] for row in cells]


def elasticsearch(sources):
    return json.dumps({"took": 1, "hits": {"total": 1, "hits": [{"_source": each} for each in sources]}}, indent=1)


def loki(texts):
    streams = [{"stream": {"job": "audit"}, "values": [["1", text] for text in texts[half::2]]} for half in (0, 1)]
    return json.dumps({"status": "success", "data": {"resultType": "streams", "result": streams}})


def log_analytics(rows):
    return json.dumps({"tables": [{"name": "T", "columns": [{"name": name} for name in AKS_COLUMNS], "rows": rows}]})


WRAPPED = {
    "node-logs": lambda: lines(f"master-0.example.test {line}" for line in LINES),
    "kubectl-logs": lambda: lines(f"[pod/kube-apiserver-a/kube-apiserver] {line}" for line in LINES),
    "syslog": lambda: lines(f"Jan  2 03:04:05 a audit[7]: {line}\nJan  2 03:04:05 a cron[8]: ran" for line in LINES),
    "tag": lambda: lines(f"audit: {line}" for line in LINES),
    "klog": lambda: lines(f"I0102 03:04:05.000000 1 sink.go:1] {line}" for line in LINES),
    "logfmt": lambda: lines(f"level=info msg={json.dumps(line)} node=a" for line in LINES),
    "logcli": lambda: lines(f'{NOW} {{job="audit"}} {line}' for line in LINES),
    "aws-text": lambda: lines(f"EVENTS\t1\tstream\t{line}\t1767323045000" for line in LINES),
    "containerd": containerd,
    "containerd-of-a-node": lambda: containerd("master-0 "),
    "docker": lambda: lines(
        {"log": piece + "\n" * last, "stream": "stdout", "time": NOW} for line in LINES for piece, last in pieces(line)
    ),
    "fluent-bit": lambda: lines({"log": line, "stream": "stdout", "kubernetes": {"pod_name": "a"}} for line in LINES),
    "elasticsearch": lambda: elasticsearch({"kubernetes": {"audit": entry}} for entry in ENTRIES),
    "elasticsearch-twice": lambda: elasticsearch(
        {"audit": entry | {"responseObject": {}}, "event": {"original": line}, "summary": line[:99]}
        for entry, line in zip(ENTRIES, LINES, strict=True)
    ),
    "loki": lambda: loki(LINES),
    "log-analytics": lambda: log_analytics(aks_rows()),
    "cloudwatch-query": lambda: json.dumps(
        {"results": [[{"field": "@ptr", "value": "x"}, {"field": "@message", "value": line}] for line in LINES]}
    ),
    "csv": lambda: table([["@timestamp", "@message"], *([NOW, line] for line in LINES)]),
    "csv-with-a-title": lambda: table(
        [["Audit, January"], [], ["when", "message"], *(["a\nb", json.dumps(entry, indent=1)] for entry in ENTRIES)],
        delimiter=";",
    ),
    "csv-without-a-header": lambda: table(([line, "a,b"] for line in LINES), delimiter="^"),
    "csv-of-columns": lambda: table([AKS_COLUMNS, *aks_rows()], delimiter="|", quoting=csv.QUOTE_ALL),
    "csv-of-retyped-columns": lambda: table(
        [["Audit", "log"], [re.sub(r"(?<=.)([A-Z])", r" \1", name) for name in AKS_COLUMNS], *aks_rows()]
    ).replace(",patch,", ",Patch,"),
    "codes-as-text": lambda: re.sub(r'("responseStatus":.*?"code":)(\d+)', r'\1"\2"', lines(LINES)),
    "tabs-of-columns": lambda: lines("\t".join(row) for row in [AKS_COLUMNS, *aks_rows()]),
}


def told(reckon, source):
    """The history, without what the order of entries with one time decides."""
    done = reckon("log", source, "--show-secrets")
    assert "warning" not in done.stderr
    return sorted(line.split(maxsplit=1)[1] if line.split()[0].isdigit() else line for line in done.stdout.splitlines())


def saved(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def summary_of(reckon, path):
    return reckon.json("import", path, "--data-dir", reckon.data_dir)


@pytest.mark.parametrize("form", WRAPPED)
def test_a_wrapper_changes_nothing(reckon, tmp_path, form):
    assert told(reckon, saved(tmp_path, {"file": WRAPPED[form]()}) / "file") == told(reckon, AUDIT_LOG)


@pytest.mark.parametrize("reply", [elasticsearch, loki, log_analytics])
def test_a_log_stores_reply_may_be_larger_than_an_entry(reckon, tmp_path, reply):
    row = dict.fromkeys(AKS_COLUMNS, "") | {"Verb": "get", "RequestUri": "/?" + "x" * (1 << 20)}
    rows = [row | {"AuditId": str(n)} for n in range(17)]
    items = [list(row.values()) if reply is log_analytics else json.dumps(row) for row in rows]
    summary = summary_of(reckon, saved(tmp_path, {"file": reply(items)}) / "file")
    assert (summary["requests"], summary["problems"]) == (17, [])


def test_renamed_and_flattened_fields_are_found(reckon, tmp_path):
    body = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c", "resourceVersion": "1", "uid": "u"}}
    gke = {"methodName": "io.k8s.core.v1.configmaps.create", "resourceName": "core/v1/configmaps/c"}
    gke |= {"authenticationInfo.principalEmail": "dana"}
    sink = gke | {"authenticationInfo": {"principalEmail": "dana"}, "responseJson": json.dumps(body)}
    linked = {"method_name": gke["methodName"], "resource_name": gke["resourceName"], "response": json.dumps(body)}
    linked |= {"authentication_info": {"principal_email": "dana"}}
    flat = {"verb": "create", "user.username": "dana", "objectRef.resource": "configmaps", "objectRef.name": "c"}
    flat |= {"objectRef.apiVersion": "v1", "responseStatus.code": "201"}
    aks = ["create", '{"username":"dana"}', '{"resource":"configmaps"}', '{"code":201}', json.dumps(body)]
    when = "2026-01-02 15:04:05.250"
    files = {
        "bigquery": json.dumps([{"insertId": "1", "timestamp": f"{when} UTC", "protopayload_auditlog": sink}]),
        "linked": json.dumps({"insert_id": "1", "timestamp": f"{when} UTC", "proto_payload": {"audit_log": linked}}),
        "explorer": table([["timestamp", *(f"protoPayload.{name}" for name in gke)], [f"{when}Z", *gke.values()]]),
        "insights": table([["@timestamp", *flat], [when, *flat.values()]]),
        "portal": table(
            [
                ["TimeGenerated [UTC]", "Verb", "User", "ObjectRef", "ResponseStatus", "ResponseObject"],
                ["1/2/2026, 3:04:05.250 PM", *aks],
            ]
        ),
    }
    for name in files:
        last = reckon.records(source=saved(tmp_path, files) / name)[-1]
        actor = last.get("note") or last["actor"]
        assert (last["name"], actor["user"], last["time"][:22]) == ("c", "dana", "2026-01-02T15:04:05.25"), name
        assert ("object" in last) == (name in ("bigquery", "linked", "portal")), name


@pytest.mark.parametrize("form", ["node-logs", "containerd", "docker", "csv", "csv-of-columns", "loki"])
def test_a_wrapper_that_is_cut_off_keeps_its_whole_entries_and_says_so(reckon, tmp_path, form):
    text = WRAPPED[form]()
    summary = summary_of(
        reckon,
        saved(tmp_path, {"file": text[: text.rindex("requestURI" if form != "csv-of-columns" else "username")]})
        / "file",
    )
    assert summary["entries"] == len(LINES) - 1 and "cut off" in summary["problems"][0]


def test_what_a_container_or_a_client_wrote_is_not_the_clusters_state(reckon, tmp_path):
    def named(name, **more):
        return json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "uid": name}} | more)

    printed = named("printed")
    forged = dict(zip(AKS_COLUMNS, aks_rows()[0], strict=True)) | {"UserAgent": LINES[-1], "ResponseObject": ""}
    forged |= {"Verb": "get", "Stage": "ResponseComplete"}
    files = {
        "namespaces/a/pods/logs/logs.yaml": named("real", data={"entry": LINES[0]}),
        "namespaces/a/pods/p/c/c/logs/rotated/0.log.20260102-030405.gz": gzip.compress(
            lines([printed, *LINES]).encode()
        ),
        "cluster-resources/pods/logs/a/p/c.log": lines([printed, *LINES]),
        "app/p/c-previous.log": printed,
        "stamped": lines(
            [f"{NOW} stdout F {printed}", f"{NOW} {printed}", {"log": printed + "\n", "stream": "stdout"}]
        ),
        "store.json": elasticsearch(
            [json.loads(printed), json.loads(named("holder", data={"entry": LINES[0]})), forged]
        ),
    }
    summary = summary_of(reckon, saved(tmp_path / "bundle", files))
    assert (summary["formats"], summary["objects"]) == ({"objects": 1, "audit entries": 1}, 1)
    assert [record["note"]["verb"] for record in reckon.records() if "note" in record] == ["get"]


def zipped(text):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("audit.log", text)
    return packed.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zipped])
def test_a_log_that_begins_with_a_hole_is_read(reckon, tmp_path, pack):
    files = {"audit.log": pack(bytes(70_000) + AUDIT_LOG.read_bytes())}
    assert told(reckon, saved(tmp_path / "logs", files)) == told(reckon, AUDIT_LOG)


@pytest.mark.parametrize(
    "pack, expand",
    [
        (gzip.compress, lambda cut: zlib.decompressobj(31).decompress(cut)),
        (lzma.compress, lambda cut: lzma.LZMADecompressor().decompress(cut)),
        (zipped, lambda cut: zlib.decompressobj(-15).decompress(cut[30 + len("audit.log") :])),
    ],
)
def test_every_whole_line_of_a_cut_file_counts(reckon, tmp_path, pack, expand):
    packed = pack(AUDIT_LOG.read_bytes())
    cut = packed[: len(packed) * 3 // 4]
    summary = summary_of(reckon, saved(tmp_path, {"cut": cut}) / "cut")
    assert summary["entries"] == expand(cut).count(b"\n") > 5
    assert "cannot unpack all of it" in summary["problems"][-1]


def test_joined_streams_are_all_read(reckon, tmp_path):
    first, second, third = (lines(LINES[part::3]).encode() for part in range(3))
    stored = b"\x28\xb5\x2f\xfd\x00\x38" + (len(third) << 3 | 1).to_bytes(3, "little") + third  # One raw zstd block.
    files = {"joined": gzip.compress(first) + bytes(9) + gzip.compress(second) + stored}
    assert told(reckon, saved(tmp_path, files) / "joined") == told(reckon, AUDIT_LOG)


def test_kubectls_kyaml_is_read(reckon):
    assert told(reckon, INCIDENT / "list.kyaml") == told(reckon, INCIDENT / "list.json")


@pytest.mark.parametrize(
    "path, metadata, expected",
    [
        ("cluster-resources/services/pods.json", {"namespace": "pods"}, "v1 Service"),
        ("cluster-resources/pods/pods.json", {"namespace": "pods"}, "v1 Pod"),
        ("cluster-resources/pvcs/a.json", {"namespace": "a"}, "v1 PersistentVolumeClaim"),
        ("cluster-resources/network-policy/a.json", {"namespace": "a"}, "networking.k8s.io/v1 NetworkPolicy"),
        ("cluster-resources/storage-classes.json", {}, "storage.k8s.io/v1 StorageClass"),
        ("config/node/x.json", {}, "v1 Node"),
        ("config/pod/a/x.json", {"namespace": "a"}, "v1 Pod"),
        ("config/ingress.json", {}, "config.openshift.io/v1 Ingress"),
        ("config/clusteroperator/x.json", {}, "config.openshift.io/v1 ClusterOperator"),
        (
            "any.json",
            {"namespace": "a", "selfLink": "/apis/batch/v1beta1/namespaces/a/cronjobs/x"},
            "batch/v1beta1 CronJob",
        ),
    ],
)
def test_a_bundles_paths_give_the_kinds_that_it_leaves_out(reckon, tmp_path, path, metadata, expected):
    item = {"metadata": metadata | {"name": "x", "uid": "u", "resourceVersion": "5"}}
    for form in (item, [item], {"metadata": {"resourceVersion": "9"}, "items": [item]}):
        body = reckon.records(source=saved(tmp_path / "bundle", {path: json.dumps(form)}))[-1]["object"]
        assert f"{body['apiVersion']} {body['kind']}" == expected


def test_an_object_whose_kind_nothing_tells_is_reported(reckon, tmp_path):
    bundle = saved(tmp_path / "pods", {"config/widget.json": '{"metadata":{"name":"x","uid":"u"}}'})
    assert "widget.json:1: an object lacks its apiVersion or kind" in reckon("log", bundle, exit_code=2).stderr


def version(number, **more):
    metadata = {"name": "c", "namespace": "a", "uid": "u", "creationTimestamp": "2026-01-01T00:00:00Z"}
    return {"metadata": metadata | {"resourceVersion": str(number)}} | more


def story(reckon, source):
    assert summary_of(reckon, source)["problems"] == []
    return [(record["time"][8:19], record.get("object")) for record in reckon.records() if record.get("name") == "c"]


def test_sloops_recording_gives_versions_times_and_deletions(reckon, tmp_path):
    seen = [(0, version(1)), (1, version(2, subsets=[])), (1, version(2, subsets=[])), (2, {"Obj": version(3)})]
    events = [
        {"kind": "Endpoint", "payload": json.dumps(body), "timestamp": {"seconds": 1767323045 + n}}
        | ({"watchType": how} if how else {})
        for n, (how, body) in enumerate(seen)
    ]
    typed = {"apiVersion": "v1", "kind": "Endpoints"}
    assert story(reckon, saved(tmp_path, {"file": yaml.safe_dump({"Data": events})}) / "file") == [
        ("01T00:00:00", version(1, **typed)),
        ("02T03:04:06", version(2, subsets=[], **typed)),
        ("02T03:04:08", None),
    ]


def crust_gather_tar(files):
    """Each member is declared one byte longer than it is."""
    packed = b""
    for name, text in files.items():
        member = tarfile.TarInfo(name)
        member.size = len(text) + 1
        packed += member.tobuf(tarfile.GNU_FORMAT) + text.encode() + bytes(-len(text) % 512)
    return gzip.compress(packed + bytes(1024))


@pytest.mark.parametrize("packed", [False, True])
def test_crust_gathers_recording_gives_versions_times_and_deletions(reckon, tmp_path, packed):
    def patch(number, event, *operations):
        stamp = {f"crust-gather.io/{event}": f"2026-01-02 03:04:0{number}.123456789 UTC"}
        return [
            {"op": "add", "path": "/metadata/annotations", "value": stamp},
            {"op": "replace", "path": "/metadata/resourceVersion", "value": str(number)},
            *operations,
        ]

    typed = {"apiVersion": "v1", "kind": "ConfigMap"}
    first = version(1, data={"a/b": "1"}, list=[1, 3, 4], **typed)
    changes = [{"op": "remove", "path": path} for path in ("/data/a~1b", "/list/2")]
    changes += [{"op": "add", "path": "/list/1", "value": 2}, {"op": "add", "path": "/list/-", "value": 5}]
    files = {
        "x/namespaces/a/v1/configmap/c.yaml": yaml.safe_dump(first).ljust(511) + "\n",
        "x/namespaces/a/v1/configmap/c.patch": lines(
            [patch(1, "added"), patch(2, "updated", *changes), patch(3, "deleted")]
        ),
    }
    assert story(reckon, saved(tmp_path / "in", {"x.tar.gz": crust_gather_tar(files)} if packed else files)) == [
        ("01T00:00:00", first),
        ("02T03:04:02", version(2, data={}, list=[1, 2, 3, 5], **typed)),
        ("02T03:04:03", None),
    ]


def test_patches_that_cannot_be_applied_are_reported(reckon, tmp_path):
    files = {"configmap/c.yaml": yaml.safe_dump(version(1, apiVersion="v1", kind="ConfigMap"))}
    files |= {f"configmap/{name}.patch": '[{"op":"remove","path":"/no/where"}]\n' for name in "cd"}
    first, second = summary_of(reckon, saved(tmp_path / "in", files))["problems"]
    assert "c.patch:1: this patch and those after it are left out" in first and "d.patch: its patches need" in second


if (UPSTREAM / "kubernetes/files/checks.json").is_file():

    @pytest.mark.parametrize(
        "check", json.loads((UPSTREAM / "kubernetes/files/checks.json").read_text()), ids=lambda check: check["file"]
    )
    def test_further_files_give_their_right_results(reckon, tmp_path, check):
        path = str(UPSTREAM / "kubernetes/files" / check["file"])
        words = [word.replace("{}", path).replace("{tmp}", str(tmp_path)) for word in check["args"]]
        done = reckon(*words, exit_code=check["exit"])
        output = (done.stdout + done.stderr).replace(path, "FILE")
        assert [text for text in check.get("has", []) if text not in output] == []
        assert [text for text in check.get("lacks", []) if text in output] == []

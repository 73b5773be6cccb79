# Requests, and what both a real API server and the simulator's must answer.
#   has: pointers into the reply, with null for absent; a watch's reply is the list of its events
#   differs: pointers that must hold something else    keep: values for later steps, used as <name>
#   restart: the API server restarts first
- rule: Discovery has nothing on an unknown group
  send: GET /apis/unknown.example.com/v1
  status: 404
- rule: A missing kind names no object
  send: GET /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/unknowns/a
  status: 404
  has: {/details/name: null}
- rule: A missing object is named
  send: GET /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters/a
  status: 404
  has: {/reason: NotFound, /details/name: a}
- rule: A create drops the status and empty metadata
  send: POST /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters
  body: {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {namespace: <ns>, name: a, labels: {}, finalizers: []},
         spec: {size: 1, list: [1, 2], empty: {}}, status: {ready: true}}
  status: 201
  has: {/metadata/generation: 1, /status: null, /metadata/labels: null, /metadata/finalizers: null, /spec/empty: {}}
  keep: {uid: /metadata/uid, created: /metadata/resourceVersion}
- rule: A second create conflicts
  send: POST /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters
  body: {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {namespace: <ns>, name: a}}
  status: 409
  has: {/reason: AlreadyExists}
- rule: A patch that changes nothing keeps the version, and cannot reach the status
  send: PATCH /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters/a
  body: {spec: {size: 1}, status: {ready: true}}
  status: 200
  has: {/metadata/resourceVersion: <created>, /status: null}
- rule: A patch replaces lists, removes nulls and raises the generation
  send: PATCH /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters/a
  body: {metadata: {resourceVersion: <created>}, spec: {size: null, list: [3]}}
  status: 200
  has: {/spec: {list: [3], empty: {}}, /metadata/generation: 2}
  differs: {/metadata/resourceVersion: <created>}
- rule: A stale version conflicts
  send: PATCH /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters/a
  body: {metadata: {resourceVersion: <created>}, spec: {size: 2}}
  status: 409
  has: {/reason: Conflict}
- rule: A stale version conflicts on the status too
  send: PATCH /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters/a/status
  body: {metadata: {resourceVersion: <created>}, status: {ready: true}}
  status: 409
- rule: Another UID is invalid
  send: PATCH /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters/a
  body: {metadata: {uid: other}, spec: {size: 2}}
  status: 422
  has: {/details/causes/0/field: metadata.uid}
- rule: A status patch ignores the UID, the spec and labels, and keeps the generation
  send: PATCH /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters/a/status
  body: {metadata: {uid: other, labels: {x: z}}, spec: {size: 2}, status: {ready: true}}
  status: 200
  has: {/status/ready: true, /spec/size: null, /metadata/labels: null, /metadata/generation: 2, /metadata/uid: <uid>}
  keep: {unlabelled: /metadata/resourceVersion}
- rule: Metadata keeps the generation
  send: PATCH /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters/a
  body: {metadata: {labels: {team: a}, finalizers: [example.com/hold]}}
  status: 200
  has: {/metadata/generation: 2}
- rule: A label can be changed
  send: PATCH /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters/a
  body: {metadata: {labels: {team: b}}}
  status: 200
  keep: {relabelled: /metadata/resourceVersion}
- rule: Entering a selector is ADDED, and leaving it DELETED with the old body under the new version
  send: GET /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters?watch=1&timeoutSeconds=1&labelSelector=team%3Da&resourceVersion=<unlabelled>
  status: 200
  has: {/0/type: ADDED, /1/type: DELETED, /1/object/metadata/labels/team: a, /1/object/metadata/resourceVersion: <relabelled>, /2: null}
- rule: A delete for another UID conflicts
  send: DELETE /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters/a
  body: {preconditions: {uid: other}}
  status: 409
- rule: A finalizer holds a delete, which raises the generation
  send: DELETE /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters/a
  body: {preconditions: {uid: <uid>}}
  status: 200
  has: {/kind: Cluster, /metadata/generation: 3, /metadata/deletionGracePeriodSeconds: 0}
  keep: {terminating: /metadata/resourceVersion}
- rule: A second delete changes nothing
  send: DELETE /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters/a
  status: 200
  has: {/metadata/resourceVersion: <terminating>}
- rule: No finalizer can be added then
  send: PATCH /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters/a
  body: {metadata: {finalizers: [example.com/hold, example.com/more]}}
  status: 422
  has: {/details/causes/0/field: metadata.finalizers}
- rule: Removing the last finalizer answers with a body that was never stored
  send: PATCH /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters/a
  body: {metadata: {finalizers: null, labels: {last: word}}}
  status: 200
  has: {/metadata/resourceVersion: <terminating>, /metadata/finalizers: null, /metadata/labels/last: word}
- rule: DELETED carries the last stored body
  send: GET /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters?watch=1&timeoutSeconds=1&fieldSelector=metadata.name%3Da&resourceVersion=<terminating>
  status: 200
  has: {/0/type: DELETED, /0/object/metadata/finalizers: [example.com/hold], /0/object/metadata/labels/last: null, /1: null}
  differs: {/0/object/metadata/resourceVersion: <terminating>}
- rule: A patch does not bring an object back
  send: PATCH /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters/a
  body: {spec: {size: 1}}
  status: 404
  has: {/details/name: a}
- rule: The same name gets a new UID
  send: POST /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters
  body: {apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {namespace: <ns>, name: a}, spec: {size: 1}}
  status: 201
  differs: {/metadata/uid: <uid>}
- rule: A custom resource's list items have their kind
  send: GET /apis/cluster.x-k8s.io/v1beta1/namespaces/<ns>/clusters
  status: 200
  has: {/kind: ClusterList, /items/0/kind: Cluster, /items/1: null}
- rule: An object can be made in one version
  send: POST /apis/containerservice.azure.com/v1api20230202preview/namespaces/<ns>/managedclustersagentpools
  body: {apiVersion: containerservice.azure.com/v1api20230202preview, kind: ManagedClustersAgentPool,
         metadata: {namespace: <ns>, name: p}, spec: {count: 1}}
  status: 201
  has: {/apiVersion: containerservice.azure.com/v1api20230202preview}
  keep: {pool: /metadata/resourceVersion}
- rule: Another version shows the same object
  send: GET /apis/containerservice.azure.com/v1api20231001/namespaces/<ns>/managedclustersagentpools/p
  status: 200
  has: {/apiVersion: containerservice.azure.com/v1api20231001, /metadata/resourceVersion: <pool>, /spec/count: 1}
- rule: A Secret has no generation, and its stringData becomes data
  send: POST /api/v1/namespaces/<ns>/secrets
  body: {apiVersion: v1, kind: Secret, metadata: {namespace: <ns>, name: a}, stringData: {k: v}}
  status: 201
  has: {/data/k: dg==, /stringData: null, /metadata/generation: null}
  keep: {first: /metadata/resourceVersion}
- rule: A second Secret
  send: POST /api/v1/namespaces/<ns>/secrets
  body: {apiVersion: v1, kind: Secret, metadata: {namespace: <ns>, name: b}}
  status: 201
  keep: {second: /metadata/uid}
- rule: A list comes in pages, and a built-in kind's items have no kind
  send: GET /api/v1/namespaces/<ns>/secrets?limit=1
  status: 200
  has: {/items/0/metadata/name: a, /items/0/kind: null, /items/1: null}
  keep: {token: /metadata/continue, listed: /metadata/resourceVersion}
- rule: A delete without finalizers answers with a Status
  send: DELETE /api/v1/namespaces/<ns>/secrets/b
  status: 200
  has: {/kind: Status, /status: Success, /details/uid: <second>}
- rule: Pages are one snapshot
  send: GET /api/v1/namespaces/<ns>/secrets?limit=1&continue=<token>
  status: 200
  has: {/items/0/metadata/name: b, /metadata/resourceVersion: <listed>, /metadata/continue: null}
- rule: A watch from the list's version has what the list missed
  send: GET /api/v1/namespaces/<ns>/secrets?watch=1&timeoutSeconds=1&resourceVersion=<listed>
  status: 200
  has: {/0/type: DELETED, /0/object/kind: Secret, /0/object/metadata/name: b, /1: null}
- rule: A watch from the future is accepted, and says nothing
  send: GET /api/v1/namespaces/<ns>/secrets?watch=1&timeoutSeconds=1&resourceVersion=999999999
  status: 200
  has: {/0: null}
- rule: Replacing a missing Lease creates it
  send: PUT /apis/coordination.k8s.io/v1/namespaces/<ns>/leases/l
  body: {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: <ns>, name: l, resourceVersion: <first>},
         spec: {holderIdentity: a}}
  status: 201
- rule: Replacing a Lease needs its version
  send: PUT /apis/coordination.k8s.io/v1/namespaces/<ns>/leases/l
  body: {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: <ns>, name: l, resourceVersion: <first>},
         spec: {holderIdentity: b}}
  status: 409
- rule: After a restart an old watch gets HTTP 200 and one ERROR
  restart: true
  send: GET /api/v1/namespaces/<ns>/secrets?watch=1&timeoutSeconds=1&resourceVersion=<first>
  status: 200
  has: {/0/type: ERROR, /0/object/code: 410, /0/object/reason: Expired, /1: null}

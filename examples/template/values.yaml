# Values for reckon's Helm chart, which is installed in share/reckon/chart.
image:
  repository: "my-kind"
  tag: latest
controllers: ["my-kind"]
rights:
  "my-kind":
    rules:
      - {apiGroups: [""], resources: [configmaps], verbs: [create, get, list, patch, watch]}
      - {apiGroups: [""], resources: [events], verbs: [create, patch]}
      - {apiGroups: [example.com], resources: ["mykinds"], verbs: [get, list, watch]}
      - {apiGroups: [example.com], resources: [mykinds/status], verbs: [patch]}
      - {apiGroups: [example.com], resources: [mykinds/finalizers], verbs: [update]}

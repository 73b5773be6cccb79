package feed

import (
	"net/http"
	"strings"

	"reckon/bench/fleet/rawjson"
	"reckon/bench/fleet/workload"
)

type tree = map[string]any

var (
	resources  = append(workload.Resources[:], workload.Resource{Version: "v1", Kind: "Secret", Plural: "secrets"})
	secrets    = workload.Kind(len(workload.Resources))
	namespaces = workload.Resource{Version: "v1", Kind: "Namespace", Plural: "namespaces"}
	verbs      = []string{"create", "delete", "get", "list", "patch", "watch"}
)

const aggregatedType = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"

func pathOf(resource workload.Resource) string {
	if resource.Group == "" {
		return "/api/v1"
	}
	return "/apis/" + resource.APIVersion()
}

// documents returns the replies that never change, by path: plain, and for aggregated discovery.
func documents() (plain, aggregated map[string][]byte) {
	plain = map[string][]byte{
		"/version": rawjson.Of(tree{"major": "1", "minor": "34", "gitVersion": "v1.34.0"}),
		"/api":     rawjson.Of(tree{"kind": "APIVersions", "versions": []string{"v1"}}),
		"/api/v1/namespaces/kube-system": rawjson.Of(tree{"apiVersion": "v1", "kind": "Namespace",
			"metadata": tree{"name": "kube-system", "resourceVersion": "1", "uid": "00000000-0000-4000-a000-000000000001"}}),
	}
	byPath := map[string][]workload.Resource{}
	for _, resource := range append(resources, namespaces) {
		byPath[pathOf(resource)] = append(byPath[pathOf(resource)], resource)
	}
	var groups []tree
	items := map[string][]tree{}
	for path, members := range byPath {
		group, version := members[0].Group, members[0].Version
		legacy, modern := describe(members)
		plain[path] = rawjson.Of(tree{"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": members[0].APIVersion(), "resources": legacy})
		root := "/api"
		if group != "" {
			root = "/apis"
			served := tree{"groupVersion": members[0].APIVersion(), "version": version}
			groups = append(groups, tree{"name": group, "versions": []tree{served}, "preferredVersion": served})
		}
		items[root] = append(items[root], tree{"metadata": tree{"name": group},
			"versions": []tree{{"version": version, "freshness": "Current", "resources": modern}}})
	}
	plain["/apis"] = rawjson.Of(tree{"apiVersion": "v1", "kind": "APIGroupList", "groups": groups})
	aggregated = map[string][]byte{}
	for root, list := range items {
		aggregated[root] = rawjson.Of(tree{"apiVersion": "apidiscovery.k8s.io/v2", "kind": "APIGroupDiscoveryList", "items": list})
	}
	return plain, aggregated
}

func describe(members []workload.Resource) (legacy, modern []tree) {
	for _, r := range members {
		singular, kind := strings.ToLower(r.Kind), tree{"group": r.Group, "version": r.Version, "kind": r.Kind}
		entry := tree{"resource": r.Plural, "singularResource": singular, "responseKind": kind, "scope": "Namespaced", "verbs": verbs}
		legacy = append(legacy, tree{"name": r.Plural, "singularName": singular, "kind": r.Kind, "namespaced": r != namespaces, "verbs": verbs})
		if r == namespaces {
			entry["scope"] = "Cluster"
		}
		if r.Group != "" {
			statusVerbs := []string{"get", "patch"}
			entry["subresources"] = []tree{{"subresource": "status", "responseKind": kind, "verbs": statusVerbs}}
			legacy = append(legacy, tree{"name": r.Plural + "/status", "singularName": "", "kind": r.Kind, "namespaced": true, "verbs": statusVerbs})
		}
		modern = append(modern, entry)
	}
	return legacy, modern
}

// serveDocument reports whether the request was for one.
func (s *Server) serveDocument(w http.ResponseWriter, r *http.Request) bool {
	document := s.plain[r.URL.Path]
	if document == nil {
		return false
	}
	if modern := s.aggregated[r.URL.Path]; modern != nil && strings.Contains(r.Header.Get("Accept"), aggregatedType) {
		w.Header().Set("Content-Type", aggregatedType)
		document = modern
	}
	w.Write(document)
	return true
}

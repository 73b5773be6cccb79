package workload

import "reckon/bench/fleet/rawjson"

// Server is where a workload runs: the feed or a real API server.
type Server interface {
	// Submit applies an op, now or soon, and keeps the order of a lane.
	Submit(Op)
	// Access is the contestant's way in.
	Access() Access
	// Traffic counts the contestant's share since the start.
	Traffic() (Traffic, error)
	// Drained fails if the server is known to hold events that the contestant has not taken.
	Drained() error
	Close()
}

// Traffic is what a contestant sent and was sent. Only the feed counts the latter.
type Traffic struct{ Writes, Conflicts, WatchEvents, StreamBytes int64 }

// Access is what a client needs to reach a server.
type Access struct {
	URL, Token string
	Authority  []byte // PEM.
}

// Kubeconfig writes it for a contestant.
func (a Access) Kubeconfig() []byte {
	named := func(field string, value object) []object { return []object{{"name": "bench", field: value}} }
	return rawjson.Of(object{"apiVersion": "v1", "kind": "Config", "current-context": "bench",
		"clusters": named("cluster", object{"server": a.URL, "certificate-authority-data": a.Authority}),
		"users":    named("user", object{"token": a.Token}),
		"contexts": named("context", object{"cluster": "bench", "user": "bench"})})
}

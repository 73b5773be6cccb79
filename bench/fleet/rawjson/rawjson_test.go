package rawjson

import "testing"

func TestMerge(t *testing.T) {
	for _, row := range [][3]string{
		{`{"a":1,"c":3}`, `{"b":2}`, `{"a":1,"b":2,"c":3}`},
		{`{"a":{"b":1,"c":2}}`, `{"a":{"b":null},"z":null}`, `{"a":{"c":2}}`},
		{`{"a":[1,{"b":2}]}`, `{"a":[]}`, `{"a":[]}`},
		{`{"a":"x"}`, `{"a":{"b":{"c":null}}}`, `{"a":{"b":{}}}`},
		{`{"a":"\"},\\","b":1}`, `{"b":2}`, `{"a":"\"},\\","b":2}`},
		{``, `{"":1}`, `{"":1}`},
		{`{"a":1}`, `null`, ``},
	} {
		if got := Merge([]byte(row[0]), []byte(row[1])); string(got) != row[2] {
			t.Errorf("%s with %s: got %s, want %s", row[0], row[1], got, row[2])
		}
	}
}

func TestDiffNamesOnlyWhatChanged(t *testing.T) {
	got := Diff([]byte(`{"a":{"b":1,"c":2},"d":[1],"e":0}`), []byte(`{"a":{"b":1},"d":[1,2],"e":0}`))
	if want := `{"a":{"c":null},"d":[1,2]}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

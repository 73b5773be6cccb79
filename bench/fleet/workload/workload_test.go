package workload

import (
	"math"
	"reflect"
	"testing"
)

func TestTheSeedDecidesEverything(t *testing.T) {
	options := Options{Seed: 1, Objects: 200, Changes: 500}
	first := Churn(options)
	if !reflect.DeepEqual(first, Churn(options)) {
		t.Error("one seed gave two workloads")
	}
	if options.Seed++; reflect.DeepEqual(first.Final, Churn(options).Final) {
		t.Error("two seeds gave one fleet")
	}
}

func TestSizeAndMix(t *testing.T) {
	const objects, changes = 1000, 10000
	w := Churn(Options{Seed: 1, Objects: objects, Changes: changes})
	created := 0
	for _, op := range w.Seed {
		if op.Verb == Create {
			created++
		}
	}
	if created > objects || created < objects-2 {
		t.Errorf("%d objects, want %d", created, objects)
	}
	shares := map[Class]float64{}
	for _, change := range w.Script {
		shares[change.Class] += 1.0 / changes
	}
	for class, want := range map[Class]float64{StatusUpdate: 0.9, SpecChange: 0.09, Deletion: 0.01} {
		if math.Abs(shares[class]-want) > math.Sqrt(want)/25 {
			t.Errorf("class %d is %.3f of the mix, want %.2f", class, shares[class], want)
		}
	}
}

#include <reckon/testing.h>

#include "greeter.h"

int main() {  // NOLINT(bugprone-exception-escape): an exception fails the test.
  reckon::Scenario cluster({greeter()});
  cluster.given("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: ada}, data: {name: Ada}}")
      .settle();
  cluster.patch("ConfigMap/ada-greeting", "data: {text: Go away}").settle();

  const bool repaired = cluster.get("ConfigMap/ada-greeting", "/data/text") == "Hello, Ada";
  const bool silent = cluster.restart().settle().writes().empty();
  return repaired && silent && cluster.divergences().empty() ? 0 : 1;
}

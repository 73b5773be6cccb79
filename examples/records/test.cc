#include <reckon/testing.h>

#include "records.h"

int main() {  // NOLINT(bugprone-exception-escape): an exception fails the test.
  using namespace records;
  Scenario cluster({controller()});
  Value stored;  // Stands in for the service.
  cluster.answerer = [&](const Key& asked) {
    if (asked.kind() != kGet.name) stored = asked.kind() == kPut.name ? question_arguments(asked)["text"] : Value();
    return Value::object({{"text", stored}});
  };
  cluster.with_crds(read_file("crd.yaml").value());
  cluster.given("{apiVersion: example.com/v1, kind: Record, metadata: {namespace: a, name: r}, spec: {text: hi}}");
  RECKON_CHECK(cluster.settle().get("Record/r", "/status/storedGeneration") == 1 && stored == "hi");

  stored = "edited";
  RECKON_CHECK(cluster.settle().actions().size() == 2 && stored == "hi");
  stored = "edited again";
  RECKON_CHECK(cluster.settle().actions().empty() && cluster.advance(kMinute).actions().size() == 1);

  cluster.fail_sources(kDelete.name, kCallFailed).remove("Record/r").advance(kMinute);
  RECKON_CHECK(cluster.get("Record/r") && stored);
  cluster.fail_sources(kDelete.name, "").advance(kMinute);
  RECKON_CHECK(!cluster.get("Record/r") && !stored && cluster.divergences().empty());
}

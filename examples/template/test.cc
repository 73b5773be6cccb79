// Run it in the project's folder. Any test framework will do in place of RECKON_CHECK.
#include <reckon/testing.h>

#include "controller.h"

int main() {  // NOLINT(bugprone-exception-escape): an exception fails the test.
  reckon::Scenario cluster({controller()});
  cluster.with_crds(reckon::read_file("crd.yaml").value());

  cluster.given(reckon::read_file("sample.yaml").value()).settle();
  RECKON_CHECK(cluster.get("ConfigMap/sample-message", "/data/message") == "Hello");
  RECKON_CHECK(cluster.get("MyKind/sample", "/status/conditions/[type=Ready]/status") == "True");

  cluster.patch("ConfigMap/sample-message", "data: {message: edited}").settle();
  RECKON_CHECK(cluster.get("ConfigMap/sample-message", "/data/message") == "Hello");

  RECKON_CHECK(cluster.restart().settle().writes().empty());
  RECKON_CHECK(cluster.divergences().empty());
}

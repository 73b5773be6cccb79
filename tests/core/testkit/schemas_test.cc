#include "core/testkit/schemas.h"

#include <gmock/gmock.h>

#include "reckon/scenario.h"
#include "reckon/yaml.h"

namespace reckon {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

constexpr std::string_view kVersions[] = {"test.dev/v3", "test.dev/v2", "test.dev/v1"};
constexpr Kind kGadget{.api_version = "test.dev/v1", .kind = "Gadget", .resource = "gadgets", .versions = kVersions};

constexpr std::string_view kCrd = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: test.dev
  names: {kind: Gadget}
  versions:
    - name: v1
      schema:
        openAPIV3Schema:
          type: object
          properties:
            metadata: {type: object}
            spec:
              type: object
              properties:
                size: {type: integer}
                port: {x-kubernetes-int-or-string: true}
                pruned: {type: object}
                a/b: {type: string}
                users: {type: object, additionalProperties: {type: object, properties: {password: {type: string}}}}
            status:
              type: object
              properties:
                conditions: {type: array, items: {type: object, properties: {type: {}, status: {}}}}
                free: {type: object, additionalProperties: true}
                raw: {x-kubernetes-preserve-unknown-fields: true}
                rawList: {type: array, x-kubernetes-preserve-unknown-fields: true, items: {type: object}}
                open:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties: {closed: {type: object, properties: {known: {}}}}
                template: {type: object, x-kubernetes-embedded-resource: true, properties: {data: {}}}
    - name: v2
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {token: {}}}}}}
)";

Result<Schemas> parse(std::string_view crds) { return Schemas::from_crds(parse_yaml_documents(crds).value()); }

// Each returns the complaint, or "".
class SchemaCheck : public ::testing::Test {
 protected:
  std::string check(Decision decision) const {
    decision.task.controller = "maker";
    return schemas.check(decision).value_or("");
  }

  std::string read(std::string_view pointer) const {
    return check({.reads = {{.key = key, .fields = Value::array({"/metadata/name", pointer})}}});
  }

  std::string write(std::string_view body) const { return check({.writes = {{.key = key, .body = yaml(body)}}}); }

  std::string mask(std::string_view pattern, const Kind& kind = kGadget) const {
    return schemas.check(Controller{.name = "maker", .uses = {{.kind = kind, .sensitive = {pattern}}}}).value_or("");
  }

  Schemas schemas = parse(kCrd).value();
  Key key{kGadget, "a", "g"};
};

TEST_F(SchemaCheck, KnowsWhatTheApiServerKeeps) {
  for (const char* pointer : {"",
                              "/apiVersion",
                              "/kind",
                              "/spec",
                              "/spec/size",
                              "/spec/port",
                              "/spec/a~1b",
                              "/spec/users/ada/password",
                              "/spec/users/0",
                              "/status/conditions/0/status",
                              "/status/conditions/[type=Ready]/status",
                              "/status/free/a/b",
                              "/status/raw/0/a/[b=c]/d",
                              "/status/rawList/0/a",
                              "/status/open/a/b",
                              "/status/open/closed/known",
                              "/status/template/kind",
                              "/status/template/data",
                              "/status/template/metadata/labels/a",
                              "/metadata/annotations/a.b~1c",
                              "/metadata/ownerReferences/[uid=1]/name",
                              "/metadata/finalizers/0"}) {
    EXPECT_EQ(read(pointer), "");
  }
}

TEST_F(SchemaCheck, NamesTheFirstUnknownStepAndTheClosestField) {
  EXPECT_EQ(read("/spec/sise/unit"),
            R"(controller maker reads /spec/sise/unit of Gadget in test.dev/v1, but /spec has no field "sise"; )"
            R"(did you mean "size"?)");
  const std::pair<const char*, const char*> cases[] = {
      {"/sepc", R"(the object has no field "sepc"; did you mean "spec"?)"},
      {"/spec/USERS", R"(/spec has no field "USERS"; did you mean "users"?)"},
      {"/spec/colour", R"(/spec has no field "colour")"},
      {"/spec/", R"(/spec has no field "")"},
      {"/spec/*", R"(/spec has no field "*")"},
      {"/spec/size/unit", R"(/spec/size has no field "unit")"},
      {"/spec/port/name", R"(/spec/port has no field "name")"},
      {"/spec/pruned/a", R"(/spec/pruned has no field "a")"},
      {"/spec/users/ada/pasword", R"(/spec/users/ada has no field "pasword"; did you mean "password"?)"},
      {"/spec/users/[name=ada]", "/spec/users is no list, so it has no item [name=ada]"},
      {"/spec/0", "/spec is no list, so it has no item 0"},
      {"/status/conditions/Ready", R"(/status/conditions is a list, so it has no field "Ready")"},
      {"/status/rawList/a", R"(/status/rawList is a list, so it has no field "a")"},
      {"/status/conditions/[typ=Ready]", R"(no item [typ=Ready]: an item has no field "typ"; did you mean "type"?)"},
      {"/status/conditions/[type!=Ready]", "has no item [type!=Ready]: only a pattern can say !="},
      {"/status/conditions/[type=Ready]/state", R"([type=Ready] has no field "state"; did you mean "status"?)"},
      {"/status/open/closed/other", R"(/status/open/closed has no field "other")"},
      {"/status/template/spec", R"(/status/template has no field "spec")"},
      {"/status/template/metadata/lables", R"(has no field "lables"; did you mean "labels"?)"},
      {"/metadata/labels/a.b/c", R"(/metadata/labels/a.b has no field "c")"},
  };
  for (const auto& [pointer, why] : cases) EXPECT_THAT(read(pointer), EndsWith(why));
}

TEST_F(SchemaCheck, ReadsAreCheckedInTheirOwnVersionAndInAnyCluster) {
  EXPECT_THAT(read("/spec/token"), HasSubstr("in test.dev/v1"));
  key = {type_of("test.dev/v2", "Gadget", "elsewhere"), "a", "g"};
  EXPECT_EQ(read("/spec/token"), "");
  EXPECT_THAT(read("/spec/size"), HasSubstr("in test.dev/v2"));
}

TEST_F(SchemaCheck, WithoutASchemaOnlyMetadataIsChecked) {
  for (const Key& other : {Key(kSecret, "a", "s"), Key(type_of("test.dev/v3", "Gadget"), "a", "g")}) {
    key = other;
    EXPECT_EQ(read("/any/0/thing"), "");
    EXPECT_THAT(read("/metadata/generaton"), EndsWith(R"(did you mean "generation"?)"));
  }
  EXPECT_EQ(mask("/data/*", kSecret), "");
  EXPECT_THAT(mask("/metadata/anotations/*", kSecret), HasSubstr("of Secret in v1, but /metadata has no field"));
}

TEST_F(SchemaCheck, LooksIntoWhatIsWritten) {
  EXPECT_EQ(write("{kind: Gadget, metadata: {labels: {a/b: c}}, spec: {a/b: c, users: {ada: {password: x}}}}"), "");
  EXPECT_EQ(write("status: {raw: [{a: [b]}], conditions: [{type: Ready}]}"), "");
  EXPECT_EQ(write("spec: {stray: null}"), "");
  EXPECT_EQ(write("status: {conditions: [{type: A}, {tipe: B}]}"),
            "controller maker writes /status/conditions/1/tipe of Gadget in test.dev/v1, but /status/conditions/1 "
            R"(has no field "tipe"; did you mean "type"?)");
  EXPECT_THAT(write("spec: {users: [ada]}"), EndsWith("/spec/users is no list, so it has no item 0"));
  EXPECT_THAT(write("status: {conditions: {type: A}}"), HasSubstr("/status/conditions is a list"));
}

TEST_F(SchemaCheck, APartThatIsSetToNothingIsCheckedToo) {
  EXPECT_THAT(check({.writes = {{.key = key, .body = yaml("spec: {}"), .owned = Value::array({"/spec/sise"})}}}),
              HasSubstr("writes /spec/sise"));
}

TEST_F(SchemaCheck, APatternNeedsOneVersionThatHasIt) {
  for (const char* pattern :
       {"/spec/token", "/spec/users/*/password", "/spec/*/*/password", "/spec/**/password", "/spec/**/size",
        "/status/conditions/*/status", "/status/conditions/[type!=A]/status", "/status/**/anything"}) {
    EXPECT_EQ(mask(pattern), "");
  }
  EXPECT_EQ(mask("/spec/tokn"),
            "controller maker masks /spec/tokn of Gadget in test.dev/v2 or test.dev/v1, but /spec "
            R"(has no field "tokn"; did you mean "token"?)");
  EXPECT_THAT(mask("/spec/users/*/pasword"), EndsWith(R"(did you mean "password"?)"));
  EXPECT_THAT(mask("/spec/**/users/*/pasword"), EndsWith(R"(did you mean "password"?)"));
  EXPECT_THAT(mask("/spec/size/*"), EndsWith(R"(/spec/size has no field "*")"));
  EXPECT_THAT(mask("/status/conditions/[typ!=A]"), EndsWith(R"(did you mean "type"?)"));
  EXPECT_THAT(mask("/spec/token", {"test.dev/v1", "Gadget", "gadgets"}), HasSubstr("in test.dev/v1, but"));
  EXPECT_THAT(schemas.check(Controller{.name = "maker", .uses = {{.kind = kGadget, .dropped = {"/spec/tokn"}}}}),
              ::testing::Optional(HasSubstr("drops /spec/tokn")));
}

TEST_F(SchemaCheck, TwoReleasesOfACrdAllowWhatEitherDoes) {
  schemas = parse(std::string(kCrd) + R"(---
{apiVersion: v1, kind: Namespace}
---
kind: CustomResourceDefinition
spec:
  group: test.dev
  names: {kind: Gadget}
  versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: {properties: {colour: {}}}}}}}]
)")
                .value();
  EXPECT_EQ(write("spec: {size: 1, colour: red}"), "");
  EXPECT_THAT(read("/spec/color"), EndsWith(R"(did you mean "colour"?)"));
}

TEST_F(SchemaCheck, ACrdWithoutASchemaIsAnError) {
  EXPECT_EQ(parse("{kind: CustomResourceDefinition, metadata: {name: g}}").error().message,
            "CRD g lacks spec.names.kind or spec.versions");
  EXPECT_EQ(parse("{kind: CustomResourceDefinition, spec: {group: g, names: {kind: K}, versions: [{name: v1}]}}")
                .error()
                .message,
            "the CRD of K in g/v1 lacks schema.openAPIV3Schema");
}

}  // namespace
}  // namespace reckon

#include "reckon/admission.h"

#include <gmock/gmock.h>

#include "reckon/config.h"
#include "reckon/json.h"
#include "reckon/scenario.h"
#include "reckon/text.h"

namespace reckon {
namespace {

constexpr Kind kGadget{"example.com/v1", "Gadget", "gadgets"};

Value fill(const AdmissionRequest& request) {
  return request.object.with("/metadata/labels/a~1b", "x")
      .with("/spec/size", request.config["SIZE"])
      .without("/spec/old");
}

Verdict check(const AdmissionRequest& request) {
  if (request.object.at("/spec/throws")) throw std::runtime_error("oops");
  if (request.object.at("/spec/size").integer() >= request.old_object.at("/spec/size").integer(1))
    return {{}, {"careful"}};
  return {{{"spec.size", "too small"}, {"spec.other", "wrong"}}, {}};
}

const std::vector<Webhook> kHooks = webhooks_of(std::array{Controller{.admissions = {{kGadget, fill, check}}}});

Value gadget(std::string_view spec) {
  return yaml("{apiVersion: example.com/v1, kind: Gadget, metadata: {name: g}}").with("/spec", yaml(spec));
}

Value respond(const Webhook& webhook, const Value& object, const Value& old = nullptr) {
  const Value review =
      yaml("{apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u, operation: UPDATE}}");
  const Value answer =
      answer_review(webhook, review.with("/request/object", object).with("/request/oldObject", old), yaml("SIZE: 3"))
          .value();
  EXPECT_EQ(answer.without("/response"), review.without("/request"));
  EXPECT_EQ(answer.at("/response/uid"), Value("u"));
  return answer["response"].without("/uid");
}

TEST(Admission, DefaultsBecomeAJsonPatchThatAddsMissingParents) {
  EXPECT_EQ(kHooks[0].path, "/mutate-example-com-v1-gadget");
  const Value response = respond(kHooks[0], gadget("{size: 1, old: 1}"));
  EXPECT_EQ(response.without("/patch"), yaml("{allowed: true, patchType: JSONPatch}"));
  EXPECT_EQ(parse_json(*base64_decode(response["patch"].str())).value(), yaml(R"(
- {op: add, path: /metadata/labels, value: {a/b: x}}
- {op: remove, path: /spec/old}
- {op: replace, path: /spec/size, value: 3})"));
  EXPECT_EQ(respond(kHooks[0], fill({gadget("{}"), {}, yaml("SIZE: 3")})), yaml("allowed: true"));
}

TEST(Admission, ADenialHasOneCauseForEachField) {
  EXPECT_EQ(kHooks[1].path, "/validate-example-com-v1-gadget");
  EXPECT_EQ(respond(kHooks[1], gadget("size: 1")), yaml("{allowed: true, warnings: [careful]}"));
  EXPECT_EQ(respond(kHooks[1], gadget("size: 1"), gadget("size: 2")), yaml(R"(
allowed: false
status:
  status: Failure
  code: 422
  reason: Invalid
  message: 'Gadget.example.com "g" is invalid: spec.size: too small; spec.other: wrong'
  details:
    group: example.com
    kind: Gadget
    name: g
    causes:
    - {reason: FieldValueInvalid, field: spec.size, message: too small}
    - {reason: FieldValueInvalid, field: spec.other, message: wrong})"));
}

TEST(Admission, AnUpdateMayKeepAProblemButNotAddOne) {
  Webhook hook = kHooks[1];
  hook.admission.validate = [](const AdmissionRequest& request) {
    Verdict verdict;
    for (const auto& [field, why] : request.object["spec"].members())
      verdict.problems.push_back({std::string(field), std::string(why.str())});
    return verdict;
  };
  EXPECT_EQ(respond(hook, gadget("a: odd"), gadget("{a: odd, b: odd}")), yaml("{allowed: true, warnings: ['a: odd']}"));
  EXPECT_EQ(respond(hook, gadget("{a: odd, b: odd}"), gadget("a: odd")).at("/status/details/causes"),
            yaml("[{reason: FieldValueInvalid, field: b, message: odd}]"));
  EXPECT_EQ(respond(hook, gadget("a: worse"), gadget("a: odd"))["allowed"], false);
  EXPECT_EQ(respond(hook, gadget("a: odd"))["allowed"], false);
}

TEST(Admission, AnInvalidObjectCanStillLoseItsFinalizers) {
  const Value deleting = gadget("throws: true").with("/metadata/deletionTimestamp", "2026-01-01T00:00:00Z");
  EXPECT_EQ(respond(kHooks[1], deleting, deleting), yaml("allowed: true"));
  EXPECT_EQ(respond(kHooks[1], deleting.with("/spec/size", 1), deleting).at("/status/code"), Value(500));
}

TEST(Admission, RefusesWhatIsNotItsKindOrNotAReview) {
  EXPECT_EQ(respond(kHooks[1], gadget("size: 1").with("/kind", "Other")).at("/status/code"), Value(400));
  EXPECT_FALSE(answer_review(kHooks[1], yaml("[]"), {}));
  EXPECT_FALSE(answer_review(kHooks[1], yaml("{apiVersion: admission.k8s.io/v1, kind: AdmissionReview}"), {}));
}

TEST(Config, DefaultsAreTypedAndWrongValuesAreRefused) {
  using Type = ConfigKey::Type;
  const std::vector<ConfigKey> keys = {{"B", "t", Type::kBool},       {"I", "7", Type::kInteger},
                                       {"D", "90s", Type::kDuration}, {"L", " a,,b ", Type::kList},
                                       {"B", "f", Type::kBool},       {.name = "C", .fallback = "", .choices = "x|y"}};
  EXPECT_EQ(default_config(std::array{Controller{.config = keys}}), yaml("{B: true, I: 7, D: 1m30s, L: [a, b]}"));
  for (const size_t index : {0, 1, 2, 5}) {
    for (const char* wrong : {"yes", "-1", "7x"})
      EXPECT_FALSE(parse_config_value(keys[index], wrong)) << index << wrong;
  }
}

}  // namespace
}  // namespace reckon

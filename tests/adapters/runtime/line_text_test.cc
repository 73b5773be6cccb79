#include "adapters/runtime/line_text.h"

#include <gmock/gmock.h>

#include "reckon/json.h"
#include "reckon/yaml.h"
#include "tests/support/widget.h"

namespace reckon {
namespace {

std::string failure(int code, std::string_view reply) {
  return failure_without_values({.result = WriteResult::kRefused, .code = code, .reply = parse_yaml(reply).value()});
}

TEST(LineText, AWriteIsItsPaths) {
  const Value before = *parse_yaml("{spec: {env: [{name: A, value: old}], gone: old}}");
  const Write write{.key = Key(kWidget, "a", "w"),
                    .body = *parse_yaml("{spec: {env: [{name: A, value: new}], gone: null, sql: [new]}}")};
  EXPECT_EQ(to_json(changed_paths(write, before, Redactor::none())),
            R"([{"change":"replace","field":"/spec/env/[name=A]/value"},)"
            R"({"change":"remove","field":"/spec/gone","unconfirmed":true},{"change":"add","field":"/spec/sql"}])");
}

TEST(LineText, ARefusalIsItsCodeItsAuthorAndItsFields) {
  EXPECT_EQ(failure(422, R"({reason: Invalid, message: 'x is invalid: hunter2', details: {causes: [
      {field: 'spec.env[0].value', reason: FieldValueInvalid, message: 'Invalid value: "hunter2"'},
      {field: 'the value hunter2'}, {message: hunter2}]}})"),
            "422 Invalid: spec.env[0].value FieldValueInvalid");
  EXPECT_EQ(failure(400, R"({message: 'admission webhook "check.example" denied the request: hunter2'})"),
            "400: denied by an admission webhook check.example");
  EXPECT_EQ(failure(403, R"({reason: Forbidden, message: 'parts is forbidden: User "hunter2" cannot'})"),
            "403 Forbidden: no right to do this; grant it with a Role or ClusterRole");
  EXPECT_EQ(failure(502, "cannot pass on hunter2"), "502");
  EXPECT_EQ(failure(0, "the connection broke"), "the connection broke");
}

// What is logged if the reducer fails with `error`, having read a Widget and a Secret.
std::string logged(const std::string& error) {
  const Key widget(kWidget, "a", "w");
  const Key secret(kSecret, "a", "login");
  State state;
  const Value spec = *parse_yaml(R"({spec: {sql: 'ALTER ROLE "r" PASSWORD x', key: password, secret: login}})");
  state.apply({1, 0, ObjectSeen{widget, {}, Origin::kImport, spec}});
  state.apply({2, 0, ObjectSeen{secret, {}, Origin::kImport, *parse_yaml("{data: {password: aHVudGVyMg==}}")}});
  return error_without_values({.task = {"widget", widget}, .reads = {{secret}}, .error = error}, state);
}

TEST(LineText, AnErrorKeepsItsNamesAndPathsAndLosesItsValues) {
  EXPECT_EQ(logged(R"(spec.sql: cannot run ALTER ROLE "r" PASSWORD x.)"), "spec.sql: cannot run <masked>.");
  EXPECT_EQ(logged("Secret login: data.password is hunter2, too short"),
            "Secret login: data.password is <masked>, too short");
  EXPECT_EQ(logged(R"(spec.a: "b\"c" is wrong, and "cut sh)"), "spec.a: <masked> is wrong, and <masked>");
}

TEST(LineText, AnErrorDoesNotRepeatARefusal) {
  const TaskId task{"widget", Key(kWidget, "a", "w")};
  const Write write{.verb = Verb::kCreate, .key = Key(kPart, "a", "w")};
  State state;
  state.apply({1, 0, Decision{.task = task, .writes = {write, {.key = Key(kPart, "a", "unanswered")}}}});
  state.apply({2, 0, WriteFinished{task, 1, write.key, WriteResult::kRefused, 422, "422 Invalid: bad hunter2"}});
  EXPECT_EQ(error_without_values({.task = task, .error = "Part a/w: 422 Invalid: bad hunter2"}, state),
            "Part a/w: HTTP 422");
}

}  // namespace
}  // namespace reckon
